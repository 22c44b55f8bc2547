"""The `visualrl` command's arguments. The work, and its slow imports, are in `commands`."""

import argparse
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from visualrl_agents.core.registry import AGENTS

__all__ = ["parse"]

_AGENT_HELP = f"{', '.join(AGENTS)}; or your own, as module:Class"


def parse(argv: Sequence[str] | None) -> dict[str, Any]:
    """The subcommand's name under "command", and the keywords of its function."""
    parser = argparse.ArgumentParser(
        prog="visualrl", description="Train and compare agents that learn from vision."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        made = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        made.register("action", None, _Once)
        return made

    train = command("train", "train one agent into a run folder")
    train.add_argument("agent", metavar="AGENT", help=_AGENT_HELP)
    _add_training(train, "NAME=VALUE")
    train.add_argument("--seed", type=int, metavar="N", help="default: 0")
    train.add_argument(
        "--start-from", type=Path, metavar="RUN", help="for fast-ppo: begin as this run's agent acts"
    )
    existing = train.add_mutually_exclusive_group()
    existing.add_argument(
        "--resume", action="store_true", help="go on from the run in --out, if there is one"
    )
    existing.add_argument("--overwrite", action="store_true", help="replace a run that is already in --out")

    evaluate = command("evaluate", "score a saved run")
    _add_run(evaluate, episodes=100)
    _add_eval_on(evaluate)
    evaluate.add_argument(
        "--fine-control",
        action=argparse.BooleanOptionalAction,
        help="for the path learner; default: as trained",
    )
    evaluate.add_argument("--json", action="store_true", dest="as_json", help="print JSON")

    compare = command("compare", "train agents on several seeds and write a report; run it again to resume")
    compare.add_argument(
        "--agents", nargs="+", action="extend", required=True, metavar="AGENT", help=_AGENT_HELP
    )
    _add_training(compare, "AGENT.NAME=VALUE")
    compare.add_argument("--seeds", type=_count, default=3, metavar="N", help="seeds 0 to N - 1; default: 3")
    compare.add_argument(
        "--vary", type=_values, nargs="+", action=_Named, default={}, metavar="[AGENT.]NAME=A,B",
        help="try each value of an env setting, or of an agent's",
    )  # fmt: skip
    _add_eval_on(compare)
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

    record = command("record", "film a saved run")
    _add_run(record, episodes=3)
    record.add_argument("--out", type=Path, required=True, metavar="FILE", help="a .mp4 or .gif file")
    record.add_argument("--overwrite", action="store_true", help="replace --out if it exists")

    listing = command("list", "list the environments and agents, or one agent's hyperparameters")
    listing.add_argument("agent", nargs="?", metavar="AGENT")
    listing.add_argument("--env", metavar="ID", help="show the defaults that the agent uses there")
    return {name: value for name, value in vars(parser.parse_args(argv)).items() if name != _Once.SEEN}


def _add_training(parser: argparse.ArgumentParser, setting: str) -> None:
    parser.add_argument(
        "--env", required=True, metavar="ID", help="see `visualrl list`; or any, as [module:]Id"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument(
        "--steps", type=_count, metavar="N", help="env steps; default: the agent's own budget"
    )
    budget.add_argument("--episodes", type=_count, metavar="N", help="a budget in episodes instead")
    budget.add_argument(
        "--minutes", type=_minutes, metavar="M", help="a budget in minutes of training instead"
    )
    _add_env_kwargs(parser)
    parser.add_argument(
        "--set", type=_setting, nargs="+", action=_Named, default={}, dest="settings", metavar=setting,
        help="hyperparameters; see `visualrl list AGENT`",
    )  # fmt: skip
    parser.add_argument("--tensorboard", type=Path, metavar="DIR", help="write TensorBoard logs here")


def _add_run(parser: argparse.ArgumentParser, episodes: int) -> None:
    parser.add_argument("run", type=Path, metavar="DIR")
    parser.add_argument("--episodes", type=_count, default=episodes, metavar="N", help=f"default: {episodes}")
    parser.add_argument("--agent", metavar="module:Class", help="the run's class, if it is your own")
    parser.add_argument("--env", metavar="[module:]ID", help="another id, or the run's own with its module")
    _add_env_kwargs(parser)


def _add_env_kwargs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--env-kwargs",
        type=_json_object,
        default={},
        metavar="JSON",
        help="such as '{\"action_noise\": 0.3}'",
    )


def _add_eval_on(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--eval-on", type=_json_object, nargs="+", action="extend", default=[], metavar="JSON",
        help="also score under these env settings, such as '{\"photos\": \"heldout\"}'",
    )  # fmt: skip


def _add_workers(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--jobs", type=_count, metavar="N", help="runs at a time; default: one per core")
    where.add_argument("--scheduler", metavar="ADDRESS", help="send the runs to this Dask scheduler")


class _Once(argparse.Action):
    """Refuses an option that is given twice, of which argparse would silently keep the last."""

    SEEN = "options_seen"

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        seen = vars(namespace).setdefault(self.SEEN, set())
        if self.dest in seen:
            raise argparse.ArgumentError(self, "is given twice")
        seen.add(self.dest)
        setattr(namespace, self.dest, values)


class _Named(argparse.Action):
    """Gathers names and values into a dict."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        try:
            setattr(namespace, self.dest, _distinct([*getattr(namespace, self.dest).items(), *values]))
        except argparse.ArgumentTypeError as error:
            raise argparse.ArgumentError(self, str(error)) from None


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    names = [name for name, _ in pairs]
    for name in names:
        if names.count(name) > 1:
            raise argparse.ArgumentTypeError(f"{name} is given twice")
    return dict(pairs)


def _number(text: str) -> float:
    try:
        return float(text)  # So that 1e6 works.
    except ValueError:
        return math.nan


def _count(text: str) -> int:
    if not (_number(text) >= 1 and _number(text).is_integer()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(_number(text))


def _minutes(text: str) -> float:
    if not 0 < _number(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0, such as 0.5")
    return _number(text)


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text, object_pairs_hook=_distinct)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{text} is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise argparse.ArgumentTypeError(f"{text} is not a JSON object")
    return value


def _value(text: str) -> Any:
    """JSON, Python's three constants, a number such as .5, or else plain text."""
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except ValueError:
        return _number(text) if math.isfinite(_number(text)) else text


def _split(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals and value):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name, value


def _setting(text: str) -> tuple[str, Any]:
    name, value = _split(text)
    return name, _value(value)


def _values(text: str) -> tuple[str, list[Any]]:
    name, values = _split(text)
    listed = _value(f"[{values}]")
    if not isinstance(listed, list):
        listed = [_value(value.strip()) for value in values.split(",")]
    return name, listed
