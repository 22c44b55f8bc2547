"""The progress bar of the commands."""

from rich.console import Console
from rich.progress import Progress

__all__ = ["progress_bar"]


def progress_bar() -> Progress:
    """On standard error, if that is a terminal. It leaves nothing behind."""
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal, refresh_per_second=4)
