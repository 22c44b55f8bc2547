"""The `visualrl` command's arguments. The work, and its slow imports, are in `commands`."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from visualrl_agents.core.registry import AGENTS


def main(argv: Sequence[str] | None = None) -> int:
    arguments = vars(_parser().parse_args(argv))
    import gymnasium as gym

    from gym_visualrl.core.extras import MissingExtraError
    from visualrl_agents.cli import commands

    try:
        return getattr(commands, f"run_{arguments.pop('command')}")(**arguments) or 0
    except ModuleNotFoundError as error:
        print(f"visualrl: {MissingExtraError(error.name, 'agents')}", file=sys.stderr)
        return 2
    except (ValueError, OSError, ImportError, gym.error.Error) as error:
        print(f"visualrl: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("visualrl: interrupted", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="visualrl", description="Train and compare agents that learn from vision."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")

    train = command("train", "train one agent and save a run folder")
    train.add_argument("agent", choices=AGENTS, metavar="AGENT", help=", ".join(AGENTS))
    _add_training(train, "NAME=VALUE")
    train.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    train.add_argument("--overwrite", action="store_true", help="replace a run that is already in --out")

    evaluate = command("evaluate", "score a saved run")
    evaluate.add_argument("run", type=Path, metavar="DIR")
    evaluate.add_argument("--episodes", type=_count, default=100, metavar="N", help="default: 100")
    _add_env_kwargs(evaluate)
    evaluate.add_argument(
        "--fine-control",
        action=argparse.BooleanOptionalAction,
        help="for the path learner; default: as trained",
    )
    evaluate.add_argument("--json", action="store_true", dest="as_json", help="print JSON")

    compare = command("compare", "train agents on several seeds and write a report; run it again to resume")
    compare.add_argument(
        "--agents", nargs="+", choices=AGENTS, required=True, metavar="AGENT", help=", ".join(AGENTS)
    )
    _add_training(compare, "AGENT.NAME=VALUE")
    compare.add_argument("--seeds", type=_count, default=3, metavar="N", help="seeds 0 to N - 1; default: 3")
    compare.add_argument("--eval-episodes", type=_count, default=100, metavar="N", help="default: 100")
    _add_workers(compare)

    reproduce = command("reproduce", "run a paper's experiments and draw its figures; run it again to resume")
    reproduce.add_argument("paper", choices=("shibata", "ueno"))
    reproduce.add_argument("--out", type=Path, required=True, metavar="DIR")
    reproduce.add_argument("--quick", action="store_true", help="few seeds and short runs, to try it out")
    _add_workers(reproduce)

    play = command("play", "drive a robot with the keyboard")
    play.add_argument("env", metavar="ID")
    play.add_argument("--seed", type=int, metavar="N")
    _add_env_kwargs(play)

    record = command("record", "make a GIF of a saved run")
    record.add_argument("run", type=Path, metavar="DIR")
    record.add_argument("--out", type=Path, required=True, metavar="FILE.gif")
    record.add_argument("--episodes", type=_count, default=3, metavar="N", help="default: 3")

    listing = command("list", "list the environments and agents, or one agent's hyperparameters")
    listing.add_argument("agent", nargs="?", choices=AGENTS, metavar="AGENT")
    listing.add_argument("--env", metavar="ID", help="show the defaults that the agent uses there")
    return parser


def _add_training(parser: argparse.ArgumentParser, setting: str) -> None:
    parser.add_argument("--env", required=True, metavar="ID", help="see `visualrl list`")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument(
        "--steps", type=_count, metavar="N", help="env steps; default: the agent's own budget"
    )
    budget.add_argument("--episodes", type=_count, metavar="N", help="a budget in episodes instead")
    _add_env_kwargs(parser)
    parser.add_argument(
        "--set", type=_setting, nargs="+", action="extend", default=[], dest="settings", metavar=setting,
        help="hyperparameters; see `visualrl list AGENT`",
    )  # fmt: skip
    parser.add_argument("--tensorboard", type=Path, metavar="DIR", help="write TensorBoard logs here")


def _add_env_kwargs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--env-kwargs",
        type=_json_object,
        default={},
        metavar="JSON",
        help="such as '{\"action_noise\": 0.3}'",
    )


def _add_workers(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--jobs", type=_count, metavar="N", help="runs at a time; default: one per core")
    where.add_argument("--scheduler", metavar="ADDRESS", help="send the runs to this Dask scheduler")


def _count(text: str) -> int:
    try:
        value = float(text)  # So that 1e6 works.
    except ValueError:
        value = 0.0
    if not (value >= 1 and value.is_integer()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(value)


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{text} is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise argparse.ArgumentTypeError(f"{text} is not a JSON object")
    return value


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
