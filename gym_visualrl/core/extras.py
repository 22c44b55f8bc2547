"""Imports of optional libraries, with one line that says what to install."""

import importlib
from types import ModuleType

__all__ = ["MissingExtraError", "require"]


class MissingExtraError(ImportError):
    """An optional library is missing. The message names the extra that installs it."""

    def __init__(self, module: str | None, extra: str) -> None:
        super().__init__(module, extra)

    def __str__(self) -> str:
        module, extra = self.args
        return f'{module} is missing: install gym-visualrl[{extra}] (in a clone: pip install ".[{extra}]")'


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or raise `MissingExtraError` for `extra`."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(error.name, extra) from None
