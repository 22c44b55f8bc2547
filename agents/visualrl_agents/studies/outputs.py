"""Reports that are written again and again into a folder, without ever replacing a file of the user's."""

import contextlib
import hashlib
import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from visualrl_agents.core.files import json_bytes, write_file, write_files

__all__ = ["report_folder", "require_replaceable"]

_LEDGER = ".written.json"
"""For each file that was written here, the checksums that it may have."""


def require_replaceable(out: Path, patterns: Iterable[str]) -> None:
    """Refuse `out` if a file that matches one of `patterns` was not written by us, or was edited since."""
    ledger = _ledger(out)
    for path in (path for pattern in patterns for path in out.glob(pattern)):
        if not (path.is_file() and _checksum(path.read_bytes()) in ledger.get(path.name, ())):
            raise FileExistsError(f"{path} is yours or has been edited: move it, or choose another folder")


@contextlib.contextmanager
def report_folder(out: Path) -> Iterator[Path]:
    """An empty folder to write a report into. Its files then move into `out`, if they replace only ours."""
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch)
        files = {path.name: path.read_bytes() for path in sorted(Path(scratch).iterdir())}
    require_replaceable(out, files)
    ledger = _ledger(out)
    for name, content in files.items():
        # The old checksum stays, in case the process ends between the two writes.
        old = [_checksum((out / name).read_bytes())] if (out / name).exists() else []
        ledger[name] = [*old, _checksum(content)]
    write_file(out / _LEDGER, json_bytes(ledger))
    write_files(out, files)


def _ledger(out: Path) -> dict[str, list[str]]:
    return json.loads((out / _LEDGER).read_bytes()) if (out / _LEDGER).exists() else {}


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
