"""The user's own code: which modules are theirs, and whether a class has changed since a run."""

import inspect
import site
import sys
import sysconfig
import zlib
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

__all__ = ["code_checksum", "users_modules"]

_OURS = ("gym_visualrl", "visualrl_agents", "__main__", "__mp_main__")


def users_modules() -> list[ModuleType]:
    """The modules that have been imported from outside Python's and the installed libraries."""
    libraries = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    return [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and isinstance(file := vars(module).get("__file__"), str)
        and module.__name__ == name
        and Path(file).is_absolute()
        and not (file.startswith(libraries) or name.partition(".")[0] in _OURS)
    ]


def code_checksum(classes: list[type]) -> int:
    """A number that changes when one of the user's among these classes, or among their bases, is edited.

    It covers a class's whole file. In a script or a notebook, which is edited to run it again, it covers
    only the class.
    """
    files = {module.__name__: module.__file__ for module in users_modules()}
    checksum = 0
    for kind in (base for given in classes for base in given.__mro__):
        if kind.__module__ in files:
            checksum = zlib.crc32(Path(str(files[kind.__module__])).read_bytes(), checksum)
        elif kind.__module__ == "__main__":
            members = [_substance(member) for name, member in vars(kind).items() if name != "__firstlineno__"]
            checksum = zlib.crc32(repr(members).encode(), checksum)
    return checksum


def _substance(member: Any) -> Any:
    member = inspect.unwrap(member) if callable(member) else member
    if inspect.isfunction(member):
        return _substance(member.__code__), _substance(member.__defaults__)
    if isinstance(member, CodeType):
        return member.co_code, member.co_names, _substance(member.co_consts)
    if isinstance(member, tuple):
        return [_substance(item) for item in member]
    return member if isinstance(member, str | int | float) else None
