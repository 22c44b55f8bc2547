"""The reproduction's networks, and the runs that measure one seed of each."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from visualrl_agents.experiments.evaluation import LATTICE, evaluate_lattice
from visualrl_agents.experiments.shibata import coding, probe, smoothing, surfaces
from visualrl_agents.temporal_smoothing.agent import TdActorCritic, TemporalSmoothing

SYMMETRIC, ASYMMETRIC = "RetinaRobot-v0", "RetinaRobotAsymmetric-v0"
INFANT_TRIALS, EARLY_TRIALS = 100, 700
FIRST_SEED = 200
LEARNED = 0.99
"""The share of the lattice that a network must catch to have learned the task."""

_LEARNERS = {learner.name: learner for learner in (TemporalSmoothing, TdActorCritic)}


class Network(NamedTuple):
    """A learner, its robot, and the settings that are not its defaults."""

    learner: type[TemporalSmoothing]
    env: str
    settings: dict[str, Any]

    def job(self, seed: int, trials: int) -> dict[str, Any]:
        """The arguments of `train`: everything that decides its result."""
        return {
            "learner": self.learner.name,
            "env": self.env,
            "settings": self.learner.config_type(**self.settings).model_dump(),
            "seed": seed,
            "checks": [INFANT_TRIALS, EARLY_TRIALS, *np.linspace(trials / 2, trials, 4, dtype=int).tolist()],
            "with_probe": self == NETWORKS["symmetric"],
        }


NETWORKS = {
    "symmetric": Network(TemporalSmoothing, SYMMETRIC, {}),
    "asymmetric": Network(TemporalSmoothing, ASYMMETRIC, {}),
    "td": Network(TdActorCritic, SYMMETRIC, {}),
    "two-units": Network(TemporalSmoothing, SYMMETRIC, coding.TWO_UNITS),
    "two-units-asymmetric": Network(TemporalSmoothing, ASYMMETRIC, coding.TWO_UNITS),
    "widened-asymmetric": Network(TemporalSmoothing, ASYMMETRIC, coding.TWO_UNITS | {"hidden": (20, 20, 10)}),
}


def train(
    folder: Path,
    learner: str,
    env: str,
    settings: dict[str, Any],
    seed: int,
    checks: list[int],
    with_probe: bool,
) -> dict[str, Any]:
    """Train one network, and score it after each number of trials in `checks`."""
    agent, untrained = (_LEARNERS[learner](env, seed, **settings) for _ in range(2))
    has_code = 2 in agent.config.hidden
    stages: list[dict[str, Any]] = []
    for trials in checks:
        score = evaluate_lattice(agent.learn(episodes=trials - len(agent.history.episodes)))
        stages.append({"trials": trials, "caught": score.success, "steps": score.steps})
        if has_code:
            stages[-1] |= {"code": coding.code(agent, LATTICE), "area": coding.area_used(coding.code(agent))}
        if trials in (checks[1], checks[-1]):
            stages[-1] |= {"surface": surfaces.evaluation_surface(agent), "loci": surfaces.loci(agent)}
    agent.save(folder)

    early, surface, truth = stages[1], stages[-1]["surface"], surfaces.true_surface(surfaces.robot_of(agent))
    result = {
        "seed": seed,
        "caught": score.success,
        "steps": score.steps,
        "early_steps": early["steps"],
        "stability": np.mean([stage["caught"] >= LEARNED for stage in stages[2:]]),
        "smoothing": surfaces.roughness(surface) / surfaces.roughness(early["surface"]),
        "correlation": np.corrcoef(surface.ravel(), -truth.ravel())[0, 1],
        "crowding": surfaces.crowding(surface, truth),
        "ridge": surfaces.ridge(surface)[surfaces.Y[:, 0] > 2].mean(),
        "catch_x": np.mean([path[-1, 0] for path in surfaces.loci(agent, LATTICE)]),
        "stages": stages,
        "truth": truth,
    }
    if has_code:
        magnified = coding.magnification(agent)
        result |= {
            "early_area": stages[0]["area"],
            "area": stages[-1]["area"],
            "axle_ends": coding.near_axle_ends(magnified),
            "axle_ends_untrained": coding.near_axle_ends(coding.magnification(untrained)),
            "near_ridge": coding.near_ridge(magnified, surface),
            "magnification": magnified,
        }
    if with_probe:
        result["probes"] = probes = [probe.read_out(agent), probe.read_out(untrained)]
        result["probe_error"], result["probe_error_untrained"] = map(probe.read_out_error, probes)
    return result


def swing(folder: Path, seeds: list[int], swings: int) -> list[dict[str, Any]]:
    """For each seed, train one network by temporal smoothing alone, and one without it as a control."""
    results = []
    for seed in seeds:
        outputs = [smoothing.learn_position(seed, swings, smooth) for smooth in (True, False)]
        error, control = map(smoothing.position_error, outputs)
        results.append(
            {"seed": seed, "position_error": error, "position_error_control": control, "outputs": outputs}
        )
    return results
