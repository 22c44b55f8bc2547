"""One training run as the command line does it: with progress, logs, and a safe Ctrl-C."""

import contextlib
import signal
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from visualrl_agents.core import runs
from visualrl_agents.core.agent import Agent
from visualrl_agents.core.history import COLUMNS, Episode


def train(
    agent: Agent,
    out: Path,
    steps: int | None = None,
    episodes: int | None = None,
    overwrite: bool = False,
    tensorboard: Path | None = None,
) -> bool:
    """Train and save. Return False if a signal cut the training short; the run is saved all the same."""
    runs.require_free(out, overwrite)
    if steps is None and episodes is None:
        steps, episodes = agent.default_budget()
    with _stopping_on_signal(agent) as signals:
        with progress_bar() as progress, tensorboard_log(tensorboard) as log:
            bar = progress.add_task(agent.name, total=steps or episodes)

            def show(episode: Episode) -> None:
                progress.update(bar, completed=episode.env_steps if steps else episode.episode)
                log(episode)

            if not signals:
                agent.learn(steps, episodes=episodes, callback=show)
        agent.save(out, overwrite)
    return not signals


def progress_bar() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal, refresh_per_second=4)


@contextlib.contextmanager
def tensorboard_log(folder: Path | None) -> Iterator[Callable[[Episode], None]]:
    if folder is None:
        yield lambda episode: None
        return
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter(str(folder)) as writer:

        def log(episode: Episode) -> None:
            for name, value in zip(COLUMNS[1:4], episode[1:4], strict=True):
                writer.add_scalar(f"episode/{name}", value, episode.env_steps)

        yield log


@contextlib.contextmanager
def _stopping_on_signal(agent: Agent) -> Iterator[list[int]]:
    """Ask the agent to stop between steps, where its state is whole. A second signal stops it at once."""
    received: list[int] = []

    def stop(number: int, frame: Any) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)
        agent.stop()

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
