"""Writing files so that a kill or a full disk leaves the old version or the new, never a part."""

import contextlib
import csv
import io
import json
import os
import re
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import filelock

__all__ = [
    "csv_bytes",
    "draft_of",
    "json_bytes",
    "only_writer",
    "safe_name",
    "text_bytes",
    "write_file",
    "write_files",
]

LOCK = ".lock"


def draft_of(path: Path) -> Path:
    """A hidden name beside `path`, under which it can be written first."""
    return path.with_name(f".{uuid.uuid4().hex[:12]}.partial")


def safe_name(name: str) -> str:
    """A file's name on any system. Where that loses something, a checksum keeps names apart."""
    name = name.replace(":", ".")
    safe = re.sub(r"[^A-Za-z0-9_.=-]+", "_", name)[:60]
    return safe if safe == name else f"{safe}-{zlib.crc32(text_bytes(name)):08x}"


def write_files(folder: Path, contents: Mapping[str, bytes | memoryview]) -> None:
    """Get every file onto the disk under a hidden name first, then rename them in the order given."""
    folder.mkdir(parents=True, exist_ok=True)
    drafts = {name: draft_of(folder / name) for name in contents}
    try:
        for name, draft in drafts.items():
            with draft.open("wb") as file:
                file.write(contents[name])
                file.flush()
                os.fsync(file.fileno())
        for name, draft in drafts.items():
            draft.replace(folder / name)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def write_file(path: Path, content: bytes | str) -> None:
    """Replace one file, or make it and its folder."""
    write_files(path.parent, {path.name: text_bytes(content) if isinstance(content, str) else content})


@contextlib.contextmanager
def only_writer(folder: Path) -> Iterator[None]:
    """Make `folder`, and keep other writers out of it. The system lets go if this process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise FileExistsError(f"{folder} is being written by another run: choose another folder") from None
    with held, contextlib.ExitStack() as stack:
        if os.name == "posix":  # Elsewhere the library removes it.
            stack.callback((folder / LOCK).unlink, missing_ok=True)
        for draft in folder.glob(".????????????.partial"):  # Left by a writer that was killed.
            draft.unlink(missing_ok=True)
        yield


def text_bytes(text: str) -> bytes:
    """UTF-8. The stray bytes of a path in another encoding become escapes, which JSON reads back."""
    return text.encode(errors="backslashreplace")


def csv_bytes(columns: Iterable[str], rows: Iterable[Sequence[Any]]) -> bytes:
    """A CSV file. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in [list(columns), *rows])
    return text_bytes(text.getvalue())


def json_bytes(value: Any, indent: int | None = 2) -> bytes:
    """A JSON file. Arrays become lists, and paths text."""
    return text_bytes(json.dumps(value, indent=indent, default=_plain, ensure_ascii=False) + "\n")


def _inert(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.startswith(tuple("=+-@")) and not cell[1:2].isdigit()
    return f"'{cell}" if is_formula else cell


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)
