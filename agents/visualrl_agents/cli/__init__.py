"""The `visualrl` command."""

import io
import signal
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from visualrl_agents.cli.arguments import parse

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line. The exit status is 1 if a run failed, 2 for bad input and 130 if interrupted."""
    arguments = parse(argv)
    import gymnasium as gym

    from gym_visualrl.core.extras import MissingExtraError
    from visualrl_agents.core.registry import import_agents_module

    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # For module:Class and module:Id. It hides no installed module.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A path need not be valid text.
    in_main_thread = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGTERM, signal.default_int_handler) if in_main_thread else None
    try:
        commands = import_agents_module("cli.commands")
        return getattr(commands, f"run_{arguments.pop('command')}")(**arguments) or 0
    except (ValueError, OSError, MissingExtraError, gym.error.Error) as error:
        print(f"visualrl: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("visualrl: interrupted", file=sys.stderr)
        return 130
    finally:
        if before is not None:
            signal.signal(signal.SIGTERM, before)
