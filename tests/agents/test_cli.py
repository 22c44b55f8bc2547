import json

import pytest
from PIL import Image

from gym_visualrl import ENV_IDS
from tests.helpers import run_python
from visualrl_agents import AGENTS, load


def test_train_evaluate_and_record(visualrl, tmp_path):
    train = "train temporal-smoothing --env RetinaRobot-v0 --seed 3 --episodes 1500 --out run"
    printed = visualrl(train, "--set", "hidden=[12]", "noise=0.3", "--env-kwargs", '{"cells": 16}')
    assert "1,500 episodes" in printed
    agent = load("run")
    assert (agent.seed, agent.config.noise, agent.network.sizes.tolist()) == (3, 0.3, [32, 12, 3])

    score = json.loads(visualrl("evaluate run --episodes 10 --json"))
    assert score["success"] > 0.8 and score["frames"] > 10
    harder = json.loads(visualrl("evaluate run --episodes 10 --json --env-kwargs", '{"sensor_noise": 1}'))
    assert harder["spl"] < score["spl"]
    assert "cells=16" in visualrl("evaluate run --env-kwargs", '{"cells": 8, "obstacle": true}', status=2)
    visualrl("record run --episodes 1 --out run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames > 5
    assert "already holds" in visualrl(train, status=2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train ppo --env Nowhere-v0 --out run", "Nowhere"),
        ("train ppo --env RetinaRobot-v0 --out run --set gamma=[red]", "gamma"),
        ("train ppo --env RetinaRobot-v0 --out run --seed -1", "seed"),
        ("train bovw-path --env PhotoRoom-v0 --out run", "PhotoRoomHD-v0"),
        ('train random --env PhotoRoom-v0 --out run --env-kwargs {"[b]":1}', "'[b]'"),
        ("compare --env RetinaRobot-v0 --agents random dqn --out run", "Discrete"),
        ("compare --env RetinaRobot-v0 --agents ppo --out run --set gamma=0.9", "ppo.gamma"),
        ("compare --env RetinaRobot-v0 --agents ppo ppo --out run", "named twice"),
        ("compare --env RetinaRobot-v0 --agents ppo --out run --vary sac.tau=0.1,0.2", "sac is not one"),
        ("compare --env RetinaRobot-v0 --agents ppo --out run --vary cells=3,3", "different values"),
        ("compare --env RetinaRobot-v0 --agents ppo --out run --vary cells=3,0", "cells"),
        (
            "compare --env RetinaRobot-v0 --agents ppo --out run --vary ppo.gamma=0.5,0.9 --set ppo.gamma=1",
            "both",
        ),
        ('compare --env RetinaRobot-v0 --agents ppo --out run --eval-on {"cells":12}', "cells=24"),
        ("train sack --env RetinaRobot-v0 --out run", "unknown agent"),
        ("train ppo --env nowhere:Thing-v0 --out run", "cannot import"),
        ("evaluate run", "not a run folder"),
    ],
)
def test_mistakes_get_one_line_and_leave_nothing(visualrl, tmp_path, line, message):
    (printed,) = visualrl(line, status=2).splitlines()
    assert message in printed and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "twice",
    [
        "--set gamma=0.5 gamma=0.9",
        "--set gamma=0.5 --set gamma=0.9",
        "--seed 1 --seed 2",
        '--env-kwargs {"cells":3,"cells":4}',
    ],
)
def test_nothing_can_be_given_twice(visualrl, twice):
    assert "given twice" in visualrl(
        f"train ppo --env RetinaRobot-v0 --steps 1024 --out run {twice}", status=2
    )


def test_an_id_with_splits_is_scored_on_both(visualrl):
    visualrl("train oracle --env PhotoMaze-v0 --out run --env-kwargs", '{"num_levels": 1}')
    scores = json.loads(visualrl("evaluate run --episodes 3 --json --eval-on", '{"action_noise": 0}'))[
        "scores"
    ]
    assert (
        list(scores) == ["train", "test", '{"action_noise": 0}'] and scores['{"action_noise": 0}']["spl"] == 1
    )
    assert scores["train"]["steps"] != scores["test"]["steps"]
    printed = visualrl("evaluate run --episodes 1 --env-kwargs", '{"split": "test"}')
    assert "on test" in printed and "on train" not in printed


def test_list(visualrl):
    assert {*ENV_IDS, *AGENTS} <= set(visualrl("list").split())
    assert "sigma=0.7" in visualrl("list bovw-path")
    assert "sample_actions=true" in visualrl("list ppo --env PhotoRoom-v0")


def test_help_imports_nothing_heavy():
    run_python("""
        import contextlib, sys
        from visualrl_agents.cli import main
        with contextlib.suppress(SystemExit):
            main(["--help"])
        assert not {"numpy", "torch", "gymnasium"} & sys.modules.keys()
    """)


@pytest.mark.parametrize(
    ("env_id", "keys", "printed"),
    [
        ("PhotoRoom-v0", "wwrwwwwawwwwwawwwwww", "success after 15 steps\n"),
        ("RetinaRobot-v0", "a" * 30, "failure after"),
    ],
)
def test_play_follows_the_keys(visualrl, monkeypatch, env_id, keys, printed):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    import pygame

    presses = iter([*map(ord, keys), pygame.K_ESCAPE])
    monkeypatch.setattr("visualrl_agents.cli.play._STEPS_PER_SECOND", 0)
    monkeypatch.setattr(
        pygame.display, "flip", lambda: pygame.event.post(pygame.Event(pygame.KEYDOWN, key=next(presses)))
    )
    settings = '{"action_noise": 0}' if "Room" in env_id else "{}"
    assert printed in visualrl(f"play {env_id} --seed 0 --env-kwargs", settings)
