"""The steps of each variant, the paper's claims as numbers, and the counts of removed states."""

from visualrl_agents.experiments.ueno.analysis import OFFSETS
from visualrl_agents.experiments.ueno.removal import Removed
from visualrl_agents.reproductions.claims import Claim
from visualrl_agents.reproductions.ueno.runs import (
    BOTH,
    OWN_RULE,
    PAPERS_REMOVALS,
    PAPERS_STEPS,
    Runs,
    Variant,
)
from visualrl_agents.studies.statistics import Estimate, mean
from visualrl_agents.studies.tables import Table


def results(runs: Runs) -> Table:
    """A row for each variant with the learner's own rule of removal."""
    rows = [
        [
            variant.version,
            variant.features.upper(),
            _help(variant.version),
            str(len(own)),
            f"{_mean(runs, variant, 'steps'):.1f}",
            str(PAPERS_STEPS.get(variant.version, "")),
            f"{_mean(runs, variant, 'frames_per_step').value:.1f}",
        ]
        for variant, own in runs.items()
        if variant.rule == OWN_RULE
    ]
    steps = ["steps to the goal", "in the paper", "pictures a step"]
    return Table(["version", "features", "help", "seeds", *steps], rows)


def removal(runs: Runs) -> Table:
    """A row for each rule of removal, and a column for each way to count."""
    rows = []
    for version in BOTH:
        for variant, own in runs.items():
            if variant.version == version:
                counts = [f"{_mean(runs, variant, f'removed_{name}').value:.1f}" for name in Removed._fields]
                learner = [version, _help(version), variant.features.upper(), variant.rule, str(len(own))]
                steps = f"{_mean(runs, variant, 'steps'):.0f}"
                rows.append([*learner, steps, *counts, str(PAPERS_REMOVALS[version])])
    counted = ["from the main memory", "+ new ones that bumped", "+ new ones not kept", "+ all new ones"]
    columns = ["version", "help", "features", "a state goes", "seeds", "steps", *counted, "in the paper"]
    return Table(columns, rows)


def claims(runs: Runs) -> list[Claim]:
    """Those for which there are runs. Variants are compared seed by seed."""
    found = []
    for statement, version, measure, saved in (
        ("The new version, with fine control, takes fewer steps", "new", "steps", "steps"),
        ("It removes fewer states", "new", "removed_main", "removals from the main memory"),
        ("The new distance helps by itself", "new distance only", "steps", "steps"),
        ("Fine control helps by itself", "fine control only", "steps", "steps"),
    ):
        for features in ("surf", "orb"):
            if Variant(version, features) in runs:
                pairs = zip(runs[Variant("2014", features)], runs[Variant(version, features)], strict=True)
                savings = [old[measure] - new[measure] for old, new in pairs]
                what = f"{saved} saved against the 2014 version, with {features.upper()}"
                found.append(Claim(statement, what, savings, "above", 0))
    tenth = list(OFFSETS).index(0.1)
    offsets = [run["offsets"] for run in runs[Variant("new")]]
    ratios = [own["intersection turn"][tenth] / own["euclidean turn"][tenth] for own in offsets]
    what = "new distance ÷ Euclidean, for views 4.5° apart, each as a share of that of unrelated views"
    return [*found, Claim("The new distance keeps close views closer", what, ratios, "below", 1)]


def _mean(runs: Runs, variant: Variant, measure: str) -> Estimate:
    return mean([run[measure] for run in runs[variant]])


def _help(version: str) -> str:
    return "fine control" if Variant(version).config().fine_control else "none"
