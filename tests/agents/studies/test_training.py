import csv
import errno
import json
import os
import signal
import subprocess
import sys
import time

import gymnasium as gym
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.helpers import assert_same
from visualrl_agents import Ppo, TemporalSmoothing, load

SMOOTHING = "train temporal-smoothing --env RetinaRobot-v0 --out run"


def start(line, folder):
    """The command in another process, with a checkpoint every fifth of a second."""
    code = (
        "import sys, visualrl_agents.cli as cli, visualrl_agents.studies.training as training; "
        "training.CHECKPOINT_SECONDS = 0.2; sys.exit(cli.main())"
    )
    return subprocess.Popen([sys.executable, "-c", code, *line.split()], cwd=folder)


def wait_for_episodes(process, run):
    while not ((run / "episodes.csv").exists() and (run / "episodes.csv").stat().st_size > 200):
        assert process.poll() is None
        time.sleep(0.02)
    time.sleep(0.2)


def test_a_killed_run_resumes_and_no_second_writer_gets_in(visualrl, tmp_path):
    process = start(f"{SMOOTHING} --steps 1e12 --seed 4 --set noise=0.4", tmp_path)
    try:
        wait_for_episodes(process, tmp_path / "run")
        for option in ("", "--resume", "--overwrite"):
            assert "being written" in visualrl(f"{SMOOTHING} --steps 10 {option}", status=2)
    finally:
        process.kill(), process.wait()
    before = load("run").history
    assert "seed=4, not 5" in visualrl(f"{SMOOTHING} --resume --seed 5", status=2)
    assert "cells=24, not 12" in visualrl(f"{SMOOTHING} --resume --env-kwargs", '{"cells": 12}', status=2)
    visualrl(f"{SMOOTHING} --resume --steps {before.env_steps + 1000}")
    after = load("run")
    assert after.history.env_steps == before.env_steps + 1000 and (after.seed, after.config.noise) == (4, 0.4)
    assert after.history.episodes[: len(before.episodes)] == before.episodes[:]
    assert sorted(path.name[:5] for path in (tmp_path / "run").iterdir()) == [
        "agent",
        "confi",
        "episo",
        "metri",
    ]


@pytest.mark.parametrize(
    ("agent", "number"), [("temporal-smoothing", signal.SIGINT), ("ppo", signal.SIGTERM)]
)
def test_a_signal_keeps_the_episodes_and_the_agent(agent, number, tmp_path):
    process = start(f"train {agent} --env RetinaRobot-v0 --out run --steps 1e12", tmp_path)
    wait_for_episodes(process, tmp_path / "run")
    process.send_signal(number)
    assert process.wait(100) == 130
    assert load(tmp_path / "run").history.episodes


def test_a_resumed_run_keeps_its_budget_schedule_and_optimiser(tmp_path):
    from visualrl_agents import train

    def ppo():
        return Ppo(
            gym.make("RetinaRobot-v0", max_episode_steps=20), n_envs=2, batch_size=32, rate_half_life=200
        )

    whole, first, second = ppo(), ppo(), ppo()
    train(whole, tmp_path / "whole", steps=512)
    train(first, tmp_path / "run", steps=256)
    train(second, tmp_path / "run", steps=512, resume=True)
    train(third := ppo(), tmp_path / "run", resume=True)
    states = [agent.model.policy.optimizer.state_dict() for agent in (whole, second)]
    assert states[0]["param_groups"] == states[1]["param_groups"]
    assert states[0]["state"][0]["step"] == states[1]["state"][0]["step"] == 8 * 2 * 5
    assert_same(third.get_arrays(), second.get_arrays())


def test_a_run_killed_within_its_first_checkpoint_can_be_started_again(visualrl, tmp_path):
    visualrl(f"{SMOOTHING} --steps 100")
    (tmp_path / "run/config.json").unlink()
    assert "100 env steps" in visualrl(f"{SMOOTHING} --steps 100 --resume")


def test_a_run_that_starts_from_another_counts_both_stages(visualrl):
    visualrl(f"{SMOOTHING} --steps 50000")
    second = "train fast-ppo --env RetinaRobot-v0 --start-from run --out second --resume --steps"
    visualrl(f"{second} 16384")
    before = load("second").history.env_steps
    assert 50_000 + 16384 + 3000 < before < 50_000 + 16384 + 6000
    visualrl(f"{second} 24576")
    assert load("second").history.env_steps == pytest.approx(before + 8192, abs=768)
    assert "cells=24" in visualrl(f"{second} 16384 --env-kwargs", '{"cells": 12, "obstacle": true}', status=2)
    assert "cannot start" in visualrl("train ppo --env RetinaRobot-v0 --start-from run --out third", status=2)


def test_a_full_disk_ends_training_with_the_last_checkpoint_whole(tmp_path, monkeypatch):
    from visualrl_agents import train

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill_the_disk(saved):
        if saved and agent.history.episodes:
            monkeypatch.setattr(os, "fsync", full)

    monkeypatch.setattr("visualrl_agents.studies.training.CHECKPOINT_SECONDS", 0)
    with pytest.raises(OSError, match="No space"):
        train(
            agent := TemporalSmoothing("RetinaRobot-v0"), tmp_path / "run", steps=10**9, watch=fill_the_disk
        )
    assert len(load(tmp_path / "run").history.episodes) == 1
    with pytest.raises(OSError, match="No space"):
        train(agent := TemporalSmoothing("RetinaRobot-v0"), tmp_path / "next", steps=10**9)
    assert agent.history.env_steps == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_paths_need_not_be_utf_8(visualrl, tmp_path):
    from gym_visualrl.room.photos import SETS

    photos = tmp_path / os.fsdecode(b"ph\xf6tos")
    photos.symlink_to(SETS / "heldout")
    out = os.fsdecode(b"caf\xe9")
    visualrl(
        "train view-planner --env PhotoRoom-v0 --steps 50 --env-kwargs",
        json.dumps({"photos": str(photos)}),
        "--out",
        out,
    )
    assert load(out).history.env_steps == 50


@pytest.mark.parametrize(
    "line",
    [
        "sac --env RetinaRobot-v0 --steps 8000",
        "ppo --env PhotoRoom-v0 --steps 500",
        "bovw-path --env PhotoRoomHD-v0 --steps 900",
    ],
)
def test_a_budget_that_allows_no_update_is_refused(visualrl, tmp_path, line):
    assert "learns nothing" in visualrl(f"train {line} --out run", status=2)
    assert "learns nothing" in visualrl(f"compare --agents {line} --out run", status=2)
    assert not list(tmp_path.iterdir())


def test_a_budget_that_turns_out_to_allow_no_update_is_an_error(visualrl):
    assert "has not begun to learn" in visualrl(
        "train sac --env RetinaRobot-v0 --episodes 1 --out run", status=2
    )


def test_a_goal_beyond_the_time_limit_is_refused(visualrl):
    rows = ["#" * 60] + [
        row
        for k in range(30)
        for row in (["#" + "." * 58 + "#"] * 2 + [("#" * 56 + "...#")[:: 1 - k % 2 * 2]])
    ]
    rows[1], rows[-2], rows[-1] = "#S" + rows[1][2:], "#G" + rows[-2][2:], rows[0]
    settings = json.dumps({"layout": "\n".join(rows)})
    assert "max_episode_steps" in visualrl(
        "train view-planner --env PhotoRoom-v0 --out run --env-kwargs", settings, status=2
    )


def test_losses_entropy_and_scores_are_logged(visualrl, tmp_path):
    visualrl("train ppo --env RetinaRobot-v0 --steps 3000 --out run --tensorboard logs")
    with (tmp_path / "run/metrics.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {"value_loss", "policy_gradient_loss", "entropy", "evaluation/spl"} <= {
        row["name"] for row in rows
    }
    board = EventAccumulator(str(tmp_path / "logs")).Reload()
    assert {"episode/return", "evaluation/success"} <= set(board.Tags()["scalars"])
    logged = [
        (int(row["env_steps"]), pytest.approx(float(row["value"])))
        for row in rows
        if row["name"] == "entropy"
    ]
    assert [(event.step, event.value) for event in board.Scalars("train/entropy")] == logged and len(
        logged
    ) == 3


def test_metrics_reach_the_folder_between_checkpoints(tmp_path, monkeypatch):
    from visualrl_agents import train

    monkeypatch.setattr("visualrl_agents.studies.training.LOG_SECONDS", 0)
    agent, lines = Ppo("RetinaRobot-v0", n_envs=2, batch_size=32), []
    count = lambda saved: lines.append(len((tmp_path / "metrics.csv").read_text().splitlines()))  # noqa: E731
    train(agent, tmp_path, steps=192, watch=count)
    assert lines[0] == 1 < lines[1] < lines[2] < lines[3] == lines[4] == len(agent.history.metrics) + 1
