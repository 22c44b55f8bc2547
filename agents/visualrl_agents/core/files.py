"""Writing files so that a kill or a full disk leaves the old version or the new, never a part."""

import csv
import io
import json
import os
import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any


def write_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Get every file onto the disk under a hidden name first, then rename them in the order given."""
    folder.mkdir(parents=True, exist_ok=True)
    drafts = {name: folder / f".{name}.{uuid.uuid4().hex[:8]}.partial" for name in contents}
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
    write_files(path.parent, {path.name: content.encode() if isinstance(content, str) else content})


def csv_bytes(columns: Iterable[str], rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([list(columns), *rows])
    return text.getvalue().encode()


def json_bytes(value: Any, indent: int | None = 2) -> bytes:
    return (json.dumps(value, indent=indent, default=_plain, ensure_ascii=False) + "\n").encode()


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)
