"""The progress bar of the commands."""

from rich.console import Console
from rich.progress import Progress

__all__ = ["progress_bar"]


def progress_bar() -> Progress:
    """On standard error, if that is a terminal. It leaves nothing behind."""
    console = Console(stderr=True)
    console.quiet = not console.is_terminal  # In older versions of Rich, even a disabled bar ends a line.
    return Progress(console=console, transient=True, disable=console.quiet, refresh_per_second=4)
