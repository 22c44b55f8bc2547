"""How well each network learned, and the paper's claims as numbers."""

import numpy as np

from visualrl_agents.reproductions.claims import Claim
from visualrl_agents.reproductions.report import Run
from visualrl_agents.reproductions.shibata.runs import ASYMMETRIC, LEARNED, NETWORKS
from visualrl_agents.studies.statistics import mean
from visualrl_agents.studies.tables import Table


def learning(runs: dict[str, list[Run]]) -> Table:
    """A row for each network."""
    rows = []
    for name, (learner, env, settings) in NETWORKS.items():
        own, hidden = runs[name], learner.config_type(**settings).model_dump()["hidden"]
        rows.append(
            [
                "asymmetric" if env == ASYMMETRIC else "symmetric",
                learner.name,
                ", ".join(map(str, hidden)),
                "curriculum of starts",
                f"{sum(run['caught'] >= LEARNED for run in own)} of {len(own)}",
                f"{mean([run['steps'] for run in own]):.1f}",
            ]
        )
    learned = f"seeds that catch {LEARNED:.0%} of the targets"
    return Table(["robot", "learner", "hidden units", "help", learned, "steps to a catch"], rows)


def claims(runs: dict[str, list[Run]]) -> list[Claim]:
    """In the paper's order, with smoothing alone last."""

    def of(network: str, measure: str) -> np.ndarray:
        return np.array([run[measure] for run in runs[network]])

    plain, skewed, two, skewed_two = "symmetric", "asymmetric", "two-units", "two-units-asymmetric"
    return [
        Claim("Catches get faster (Figs. 5 and 6)", "steps at the end ÷ steps after 700 trials",
              of(plain, "steps") / of(plain, "early_steps"), "below", 1),
        Claim("The evaluation gets smoother", "roughness at the end ÷ roughness after 700 trials",
              of(plain, "smoothing"), "below", 1),
        Claim("It predicts the time to a catch", "its correlation with the fewest steps possible, negated",
              of(plain, "correlation"), "above", 0.9),
        Claim("TD's contours crowd near the robot", "slope near the robot ÷ slope far from it",
              of("td", "crowding"), "above", 1),
        Claim("They crowd more than the paper's learner's", "that ratio for TD ÷ that ratio for the learner",
              of("td", "crowding") / of(plain, "crowding"), "above", 1),
        Claim("Learning to drive helps to tell left from right (Fig. 8)",
              "a probe's error after learning ÷ its error before",
              of(plain, "probe_error") / of(plain, "probe_error_untrained"), "below", 1),
        Claim("The code of two units spreads (Fig. 10)",
              "share of the square that it gains after 100 trials",
              of(two, "area") - of(two, "early_area"), "above", 0),
        Claim("It comes to fill almost all of the square", "share of the square at the end",
              of(two, "area"), "above", 0.75),
        Claim("It magnifies the area round the wheels", "magnification near (±1, 0) ÷ mean magnification",
              of(two, "axle_ends"), "above", 1),
        Claim("It is learning that magnifies that area", "that ratio after learning ÷ that ratio before",
              of(two, "axle_ends") / of(two, "axle_ends_untrained"), "above", 1),
        Claim("The asymmetric robot's ridge leans left (Fig. 12)", "mean x of the evaluation's ridge",
              of(skewed, "ridge"), "below", 0),
        Claim("That robot catches on its right", "mean x of the target at the catch",
              of(skewed, "catch_x"), "above", 0),
        Claim("Its code magnifies the area round the ridge (Fig. 13)",
              "magnification near the ridge ÷ magnification at the same y",
              of(skewed_two, "near_ridge"), "above", 1),
        Claim("More hidden units make its learning stable",
              "share of four late tests that 20 units pass, minus the share that 2 pass",
              of("widened-asymmetric", "stability") - of(skewed_two, "stability"), "above", 0),
        Claim("Smoothing alone finds an object's position (Fig. 1)",
              "share of the position's variance that the output explains",
              1 - of("smoothing", "position_error"), "above", 0.9),
        Claim("Smoothing helps to find it", "that share, minus the share without smoothing",
              of("smoothing", "position_error_control") - of("smoothing", "position_error"), "above", 0),
    ]  # fmt: skip
