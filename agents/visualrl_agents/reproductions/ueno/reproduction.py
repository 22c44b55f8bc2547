"""`visualrl reproduce ueno`: both versions with SURF and ORB, their ablation, and other rules of removal."""

from pathlib import Path
from typing import Any

from visualrl_agents.bovw.features import has_surf
from visualrl_agents.experiments.ueno.removal import RULES
from visualrl_agents.reproductions.claims import claims_table
from visualrl_agents.reproductions.report import require_room_for_report, write_report
from visualrl_agents.reproductions.ueno import plots, tables
from visualrl_agents.reproductions.ueno.runs import BOTH, FIRST_SEED, OWN_RULE, VERSIONS, Runs, Variant, run
from visualrl_agents.studies.jobs import run_jobs
from visualrl_agents.studies.tables import Table

TABLES = ("results", "claims", "removal")
"""The names of the tables that `reproduce` returns."""

SEEDS = {
    **{Variant(version, "surf"): 10 for version in BOTH},
    **{Variant(version): 10 for version in VERSIONS},
    **{Variant(version, rule=rule): 3 for rule in RULES if rule != OWN_RULE for version in BOTH},
}
_NO_SURF = "The rows with SURF are left out, as this OpenCV lacks it. `make surf` builds one that has it."


def plan(quick: bool) -> dict[Variant, dict[str, dict[str, Any]]]:
    """For each variant that can run here, its jobs by folder."""
    if quick:
        variants, length = (
            {Variant(version): 1 for version in BOTH},
            {"episodes": 20, "vocabulary_images": 300},
        )
    else:
        variants, length = SEEDS, {"episodes": 150}
    return {
        variant: {
            f"{variant.folder}/seed-{seed}": variant.job(seed, **length)
            for seed in range(FIRST_SEED, FIRST_SEED + seeds)
        }
        for variant, seeds in variants.items()
        if variant.features != "surf" or has_surf()
    }


def reproduce(
    out: Path, quick: bool = False, jobs: int | None = None, scheduler: str | None = None
) -> tuple[list[Table], dict[str, str]]:
    """Write the report into `out`. Return its tables, or else why jobs failed."""
    require_room_for_report(out, plots.NAMES)
    planned = plan(quick)
    every = {name: arguments for own in planned.values() for name, arguments in own.items()}
    results, failures = run_jobs(run, every, out / "runs", jobs, scheduler)
    if failures:
        return [], failures
    runs: Runs = {variant: [results[name] for name in own] for variant, own in planned.items()}

    episodes = len(runs[Variant("new")][0]["curve"])
    parts: list[str | Table] = [
        *([] if quick or has_surf() else [_NO_SURF]),
        f"Episodes {episodes // 3 + 1} to {episodes}. A failure counts as 3000 steps.",
        tables.results(runs),
        "The paper's claims. Fine control looks at 21 pictures a step, and cancels the noise on the path.",
        claims_table(tables.claims(runs), quick),
        "States removed in an episode. Each count includes the one to its left.",
        tables.removal(runs),
    ]
    rows = [variant._asdict() | run for variant, own in runs.items() for run in own]
    return write_report(out, "Ueno, Kajihara and Takubo", quick, parts, plots.draw_all(runs), rows), {}
