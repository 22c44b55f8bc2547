"""`visualrl reproduce shibata`: train every network, test every claim, draw every figure."""

from pathlib import Path
from typing import Any

import numpy as np

from visualrl_agents.core.files import csv_bytes, write_file
from visualrl_agents.experiments.evaluation import LATTICE, evaluate_lattice
from visualrl_agents.experiments.shibata import coding, probe, smoothing, surfaces
from visualrl_agents.reproductions.claims import Claim, claims_table
from visualrl_agents.reproductions.shibata import plots
from visualrl_agents.studies.jobs import run_jobs
from visualrl_agents.studies.statistics import mean
from visualrl_agents.studies.tables import Table
from visualrl_agents.temporal_smoothing.agent import TdActorCritic, TemporalSmoothing

SYMMETRIC, ASYMMETRIC = "RetinaRobot-v0", "RetinaRobotAsymmetric-v0"
NETWORKS: dict[str, tuple[type[TemporalSmoothing], str, dict[str, Any]]] = {
    "symmetric": (TemporalSmoothing, SYMMETRIC, {}),
    "asymmetric": (TemporalSmoothing, ASYMMETRIC, {}),
    "td": (TdActorCritic, SYMMETRIC, {}),
    "two-units": (TemporalSmoothing, SYMMETRIC, coding.TWO_UNITS),
    "two-units-asymmetric": (TemporalSmoothing, ASYMMETRIC, coding.TWO_UNITS),
    "widened-asymmetric": (TemporalSmoothing, ASYMMETRIC, coding.TWO_UNITS | {"hidden": (20, 20, 10)}),
}
INFANT_TRIALS, EARLY_TRIALS = 100, 700
FIRST_SEED = 200
Runs = dict[str, list[dict[str, Any]]]


def reproduce(
    out: Path, quick: bool = False, jobs: int | None = None, scheduler: str | None = None
) -> tuple[list[Table], dict[str, str]]:
    seeds, trials = (2, 2000) if quick else (10, 30_000)
    tasks = {
        f"{network}/seed-{FIRST_SEED + k}": {
            "network": network,
            "seed": FIRST_SEED + k,
            "trials": trials,
            "settings": kind.config_type(**settings).model_dump(),
        }
        for network, (kind, _, settings) in NETWORKS.items()
        for k in range(2 * seeds if network in ("symmetric", "asymmetric") and not quick else seeds)
    }
    results, failures = run_jobs(_run, tasks, out / "runs", jobs, scheduler)
    if failures:
        return [], failures
    every = {network: [run for run in results.values() if run["network"] == network] for network in NETWORKS}
    runs = {network: own[:seeds] for network, own in every.items()}
    tables = [_learning_table(every), claims_table(_claims(runs))]

    columns = list({name: None for run in results.values() for name in run if np.isscalar(run[name])})
    write_file(
        out / "results.csv", csv_bytes(columns, [[run.get(c) for c in columns] for run in results.values()])
    )
    parts = [
        "# Shibata and Okabe, reproduced\n",
        f"After {trials:,} trials, on the 77 lattice targets. Means over seeds, with 95% intervals.\n",
        tables[0].markdown(),
        f"Claims, over {seeds} seeds. A claim reproduces if the whole interval meets its need.\n",
        tables[1].markdown(),
        *(f"![{name}]({name}.png)\n" for name in plots.draw_all(runs, out)),
    ]
    write_file(out / "report.md", "\n".join(parts))
    return tables, {}


def _run(folder: Path, network: str, seed: int, trials: int, settings: dict[str, Any]) -> dict[str, Any]:
    kind, env, _ = NETWORKS[network]
    agent, untrained = (kind(env, seed, **settings) for _ in range(2))
    has_code = 2 in agent.config.hidden
    stages: list[dict[str, Any]] = []
    for stage in (INFANT_TRIALS, EARLY_TRIALS, *np.linspace(trials / 2, trials, 4, dtype=int).tolist()):
        score = evaluate_lattice(agent.learn(episodes=stage - len(agent.history.episodes)))
        stages.append({"trials": stage, "caught": score.success, "steps": score.steps})
        if has_code:
            stages[-1] |= {"code": coding.code(agent, LATTICE), "area": coding.area_used(coding.code(agent))}
        if stage in (EARLY_TRIALS, trials):
            stages[-1] |= {"surface": surfaces.evaluation_surface(agent), "loci": surfaces.loci(agent)}
    agent.save(folder)

    early, surface, truth = stages[1], stages[-1]["surface"], surfaces.true_surface(surfaces.robot_of(agent))
    result = {
        "network": network,
        "seed": seed,
        "caught": score.success,
        "steps": score.steps,
        "early_steps": early["steps"],
        "stability": np.mean([stage["caught"] >= 0.99 for stage in stages[2:]]),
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
    if network == "symmetric":
        probes = [probe.read_out(agent), probe.read_out(untrained)]
        swings = [smoothing.learn_position(seed, trials // 20, smooth) for smooth in (True, False)]
        result |= {"probes": probes, "swings": swings}
        result["probe_error"], result["probe_error_untrained"] = map(probe.read_out_error, probes)
        result["position_error"], result["position_error_control"] = map(smoothing.position_error, swings)
    return result


def _learning_table(runs: Runs) -> Table:
    rows = []
    for network, own in runs.items():
        limit = 22.5 if NETWORKS[network][1] == ASYMMETRIC else 30.4
        caught, steps = np.array([(run["caught"], run["steps"]) for run in own]).T
        learned, fast = (caught >= 0.99).sum(), ((caught >= 0.99) & (steps <= limit)).sum()
        rows.append([network, f"{learned} of {len(own)}", f"{fast} in ≤ {limit}", f"{mean(steps):.1f}"])
    return Table(["network", "seeds that catch 99%", "of these, mean steps", "mean steps, all seeds"], rows)


def _claims(runs: Runs) -> list[Claim]:
    def of(network: str, measure: str) -> np.ndarray:
        return np.array([run[measure] for run in runs[network]])

    plain, skewed, two, skewed_two = "symmetric", "asymmetric", "two-units", "two-units-asymmetric"
    return [
        Claim("Catches get faster (Figs. 5, 6)", "steps, last over 700 trials",
              of(plain, "steps") / of(plain, "early_steps"), "<", 1),
        Claim("The surface gets smoother", "roughness, last over 700 trials",
              of(plain, "smoothing"), "<", 1),
        Claim("It predicts the time to catch", "correlation with value iteration",
              of(plain, "correlation"), ">", 0.9),
        Claim("TD's contours crowd near the robot", "slope near over slope far",
              of("td", "crowding"), ">", 1),
        Claim("…more than constant-slope ones", "the same, TD over constant slope",
              of("td", "crowding") / of(plain, "crowding"), ">", 1),
        Claim("Learning helps a left-right read-out (Fig. 8)", "unseen error, with over without",
              of(plain, "probe_error") / of(plain, "probe_error_untrained"), "<", 1),
        Claim("The two-unit code spreads (Fig. 10)", "share of the square, last minus 100 trials",
              of(two, "area") - of(two, "early_area"), ">", 0),
        Claim("…over almost all of the square", "share of the square", of(two, "area"), ">", 0.75),
        Claim("It magnifies the area near (±1, 0)", "magnification there over the mean",
              of(two, "axle_ends"), ">", 1),
        Claim("…more than the retina alone does", "the same, over an untrained network's",
              of(two, "axle_ends") / of(two, "axle_ends_untrained"), ">", 1),
        Claim("The asymmetric ridge leans left (Fig. 12)", "mean x of the ridge",
              of(skewed, "ridge"), "<", 0),
        Claim("The target is caught on the right", "mean x at the catch", of(skewed, "catch_x"), ">", 0),
        Claim("The area round the ridge is magnified (Fig. 13)", "magnification there over its rows'",
              of(skewed_two, "near_ridge"), ">", 1),
        Claim("More hidden units make learning stable", "share of late checks at 99%, 20 units minus 2",
              of("widened-asymmetric", "stability") - of(skewed_two, "stability"), ">", 0),
        Claim("Smoothing alone finds the position (Fig. 1)", "variance explained",
              1 - of(plain, "position_error"), ">", 0.9),
        Claim("…and it is the smoothing that does it", "the same, minus a control without it",
              of(plain, "position_error_control") - of(plain, "position_error"), ">", 0),
    ]  # fmt: skip
