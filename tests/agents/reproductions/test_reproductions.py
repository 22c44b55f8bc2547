import json

import numpy as np
import pytest

from visualrl_agents.bovw.config import BovwConfig
from visualrl_agents.cli import main
from visualrl_agents.reproductions.claims import Claim, claims_table
from visualrl_agents.reproductions.shibata import reproduction as shibata
from visualrl_agents.reproductions.shibata.runs import NETWORKS
from visualrl_agents.reproductions.ueno import reproduction as ueno
from visualrl_agents.reproductions.ueno import runs as ueno_runs


@pytest.mark.parametrize(("paper", "figures"), [("shibata", 5), ("ueno", 3)])
def test_a_quick_reproduction_says_so_and_gives_figures_but_no_verdicts(paper, figures, tmp_path):
    assert main(["reproduce", paper, "--quick", "--jobs", "1", "--out", str(tmp_path)]) == 0
    report = (tmp_path / "report.md").read_text("utf-8")
    assert "This is a quick run" in report and "| reproduces |" not in report and "| yes |" not in report
    assert {"shibata": "| curriculum of starts |", "ueno": "| fine control |"}[paper] in report
    for suffix, start in ((".png", b"\x89PNG"), (".pdf", b"%PDF")):
        files = list(tmp_path.glob(f"*{suffix}"))
        assert len(files) == figures
        assert all(f"({file.name})" in report and file.read_bytes().startswith(start) for file in files)


@pytest.mark.parametrize(
    ("values", "above", "below"),
    [
        ([1, 2, 3, 2, 1] * 2, "yes", "no"),
        ([-2, 2, -1, 1, 0.5] * 2, "unclear", "unclear"),
        ([0] * 10, "no", "no"),
        ([1, 2], "too few seeds", "too few seeds"),
    ],
)
def test_a_claim_reproduces_only_if_its_whole_interval_does(values, above, below):
    claims = [Claim("claim", "measure", values, side, 0) for side in ("above", "below")]
    assert [row[-1] for row in claims_table(claims, quick=False).rows] == [above, below]


def test_uenos_jobs_hold_every_setting_and_differ_from_each_other(monkeypatch):
    monkeypatch.setattr(ueno, "has_surf", lambda: True)
    jobs = {name: job for own in ueno.plan(quick=False).values() for name, job in own.items()}
    assert len({json.dumps(job) for job in jobs.values()}) == sum(ueno.SEEDS.values())
    assert all(job["settings"].keys() == BovwConfig.model_fields.keys() for job in jobs.values())


def test_a_job_depends_on_its_arguments_and_not_on_the_table_of_variants(monkeypatch, tmp_path):
    job = ueno_runs.Variant("2014").job(0, 3, vocabulary_images=1, words=50)
    job["env"] |= {"layout": "######\n#....#\n#.S..#\n#....#\n#...G#\n######", "width": 240, "height": 160}
    before = ueno_runs.run(tmp_path, **job)
    monkeypatch.setitem(ueno_runs.VERSIONS, "2014", {"forward_share": 0.9})
    np.testing.assert_equal(ueno_runs.run(tmp_path, **job), before)
    assert ueno_runs.Variant("2014").job(0, 3)["settings"]["forward_share"] == 0.9


def test_shibatas_jobs_hold_every_setting_and_differ_from_each_other():
    training, _ = shibata.plan(quick=False)
    assert len({json.dumps(job) for job in training.values()}) == sum(shibata.SEEDS.values())
    for name, job in training.items():
        fields = NETWORKS[name.partition("/")[0]].learner.config_type.model_fields
        assert job["settings"].keys() == fields.keys()


def test_without_surf_its_rows_are_left_out(monkeypatch):
    monkeypatch.setattr(ueno, "has_surf", lambda: False)
    assert {variant.features for variant in ueno.plan(quick=False)} == {"orb"}


@pytest.mark.parametrize(("reproduction", "name"), [(shibata, "report.md"), (ueno, "chain.pdf")])
def test_a_file_of_the_users_is_refused_before_any_work(reproduction, name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(FileExistsError, match=name):
        reproduction.reproduce(tmp_path, quick=True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]
