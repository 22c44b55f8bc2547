"""`visualrl reproduce shibata`: train every network, test every claim, draw every figure."""

from pathlib import Path
from typing import Any

from visualrl_agents.reproductions.claims import claims_table
from visualrl_agents.reproductions.report import Run, require_room_for_report, write_report
from visualrl_agents.reproductions.shibata import plots, tables
from visualrl_agents.reproductions.shibata.runs import FIRST_SEED, NETWORKS, swing, train
from visualrl_agents.studies.jobs import run_jobs
from visualrl_agents.studies.tables import Table

TABLES = ("results", "claims")
"""The names of the tables that `reproduce` returns."""

SEEDS = dict.fromkeys(NETWORKS, 10) | {"two-units-asymmetric": 20, "widened-asymmetric": 20}
SMOOTHING_SEEDS = range(10_000, 13_000)
"""The claims on stability and on smoothing alone vary much from seed to seed, so they get more. These lie
above the seeds that were tuned on."""
_SEEDS_TO_A_JOB = 200


def plan(quick: bool) -> tuple[dict[str, dict[str, Any]], dict[str, dict[str, Any]]]:
    """The jobs of `train` and of `swing`, by folder."""
    trials, swings = (1500, 100) if quick else (30_000, 1500)
    training = {
        f"{name}/seed-{seed}": network.job(seed, trials)
        for name, network in NETWORKS.items()
        for seed in range(FIRST_SEED, FIRST_SEED + (1 if quick else SEEDS[name]))
    }
    seeds = SMOOTHING_SEEDS[: 2 if quick else None]
    swinging = {
        f"smoothing/from-{seeds[k]}": {"seeds": list(seeds[k : k + _SEEDS_TO_A_JOB]), "swings": swings}
        for k in range(0, len(seeds), _SEEDS_TO_A_JOB)
    }
    return training, swinging


def reproduce(
    out: Path, quick: bool = False, jobs: int | None = None, scheduler: str | None = None
) -> tuple[list[Table], dict[str, str]]:
    """Write the report into `out`. Return its tables, or else why jobs failed."""
    require_room_for_report(out, plots.NAMES)
    training, swinging = plan(quick)
    trained, failures = run_jobs(train, training, out / "runs", jobs, scheduler)
    swung, more_failures = run_jobs(swing, swinging, out / "runs", jobs, scheduler)
    if failures or more_failures:
        return [], failures | more_failures
    runs: dict[str, list[Run]] = {}
    for job, run in trained.items():
        runs.setdefault(job.partition("/")[0], []).append(run)
    runs["smoothing"] = [run for batch in swung.values() for run in batch]

    trials = runs["symmetric"][0]["stages"][-1]["trials"]
    parts: list[str | Table] = [
        f"After {trials:,} trials, on the 77 lattice targets. A failure counts as 300 steps.",
        tables.learning(runs),
        "The paper's claims. Every robot trained with its curriculum of starts.",
        claims_table(tables.claims(runs), quick),
    ]
    rows = [{"network": name, **run} for name, own in runs.items() for run in own]
    return write_report(out, "Shibata and Okabe", quick, parts, plots.draw_all(runs), rows), {}
