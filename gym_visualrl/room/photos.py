"""The wall photos: found, decoded once per process, and cropped square."""

import dataclasses
import functools
import os
import unicodedata
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from gym_visualrl.room.signs import Sign, paint

__all__ = ["MAX_PHOTOS", "SETS", "SHIPPED", "PhotoSet", "checksum_of", "choose_photos", "find_photos"]

SETS = Path(__file__).parent / "photo_sets"
SHIPPED = ("default", "heldout")
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".heic", ".heif", ".bmp", ".gif", ".tif", ".tiff")
ENOUGH_PHOTOS = 32
"""Photos that any room can do with. A larger room repeats them, unless the folder has more."""
MAX_PHOTOS = 128


@dataclasses.dataclass(frozen=True)
class PhotoSet:
    """The decoded pictures of a room: its photos, then its signs. Sets that look the same are equal."""

    files: tuple[Path, ...] = dataclasses.field(compare=False)
    checksums: tuple[int, ...]
    size: int
    signs: tuple[Sign, ...]
    pale: bool
    """Whether the photos are toned down, so that things and signs stand out."""
    decoded: np.ndarray = dataclasses.field(compare=False, repr=False)

    def pixels(self) -> np.ndarray:
        """uint8, `(photos + signs, size, size, 3)`."""
        return self.decoded

    def __deepcopy__(self, memo: dict[int, Any]) -> PhotoSet:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the pixels, unless they all come with the package."""
        if all(file.parent.parent == SETS for file in self.files) and not any(s.photo for s in self.signs):
            names = [str(file.relative_to(SETS)) for file in self.files]
            return _shipped, (names, self.size, self.signs, self.pale)
        return PhotoSet, (self.files, self.checksums, self.size, self.signs, self.pale, self.decoded)


def choose_photos(
    source: str | Sequence[str],
    faces: int,
    frame: tuple[int, int],
    signs: tuple[Sign, ...] = (),
    pale: bool = False,
) -> PhotoSet:
    """Photos for `faces` wall faces, as sharp as a frame of (width, height) can show.

    `source` is a shipped set, a folder, over which the choice is spread evenly, or the files themselves.
    """
    if isinstance(source, str):
        folder = SETS / source if source in SHIPPED else Path(source)
        found, holder = find_photos(folder), str(folder)
    else:
        found, holder = list(source)[:faces], "the list"
    needed = min(faces, ENOUGH_PHOTOS)
    if len(found) < needed:
        raise ValueError(
            f"{holder} holds {len(found)} photos and this room needs {needed} (as {', '.join(SUFFIXES)})"
        )
    count = min(len(found), faces, MAX_PHOTOS)
    files = tuple(Path(found[k * len(found) // count]) for k in range(count))
    # From the edge of its no-entry zone, a photo is as wide as the frame and 1.5 times as high.
    size = next((size for size in (64, 128, 256) if size >= max(frame[0], 1.5 * frame[1])), 512)
    return _load(files, tuple(map(checksum_of, files)), size, signs, pale)


def checksum_of(file: Path) -> int:
    """The CRC-32 of a photo's file."""
    try:
        return zlib.crc32(file.read_bytes())
    except OSError as error:
        raise ValueError(f"cannot read the photo {file}: {error.strerror}") from None


def _shipped(names: list[str], size: int, signs: tuple[Sign, ...], pale: bool) -> PhotoSet:
    files = tuple(SETS / name for name in names)
    return _load(files, tuple(map(checksum_of, files)), size, signs, pale)


@functools.lru_cache(maxsize=4)
def _load(
    files: tuple[Path, ...], checksums: tuple[int, ...], size: int, signs: tuple[Sign, ...], pale: bool
) -> PhotoSet:
    photos = [_toned_down(_decode(file, size)) if pale else _decode(file, size) for file in files]
    painted = [_decode(sign.photo, size) if sign.photo else paint(sign, size) for sign in signs]
    return PhotoSet(files, checksums, size, signs, pale, np.stack(photos + painted))


def find_photos(folder: Path) -> list[str]:
    """The paths of all photos under `folder`, in the order in which a room chooses among them."""
    if not folder.is_dir():
        raise ValueError(f'photos must be "default", "heldout" or a folder, and {folder} is no folder')
    found, visited = [], set()
    waiting = [str(folder)]
    while waiting:  # Linked folders wait, so that a folder that is also reached by a link counts once.
        for parent, folders, names in os.walk(waiting.pop(0)):
            place = os.path.realpath(parent)
            folders[:] = [] if place in visited else sorted(n for n in folders if not n.startswith("."))
            if place not in visited:
                visited.add(place)
                found += [f"{parent}{os.sep}{name}" for name in names if _is_photo(name)]
                waiting += [str(Path(parent, name)) for name in folders if Path(parent, name).is_symlink()]
    # The same order on every system, whatever it does to accents, case and separators.
    return sorted(found, key=lambda path: (unicodedata.normalize("NFC", path).lower().split(os.sep), path))  # noqa: PTH206


def _is_photo(name: str) -> bool:
    return name.lower().endswith(SUFFIXES) and not name.startswith(".")


def _decode(file: Path, size: int) -> np.ndarray:
    if file.parent.parent != SETS:
        import pillow_heif

        pillow_heif.register_heif_opener()
    try:
        with Image.open(file) as stored:
            if stored.mode in ("I", "F") and stored.format == "TIFF":
                raise ValueError(
                    "its 32-bit or signed values have no agreed white: save it with 8 or 16 bits"
                )
            stored.draft(None, (size, size))
            image = ImageOps.exif_transpose(stored)
    except (OSError, EOFError, ValueError, RuntimeError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"cannot read the photo {file}: {error}") from None
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(ImageOps.fit(image.convert("RGB"), (size, size), Image.Resampling.BICUBIC))


def _toned_down(photo: np.ndarray) -> np.ndarray:
    """With 40% of the colour and 70% of the contrast."""
    grey = photo.mean(axis=2, keepdims=True)
    return (0.4 * photo + 0.3 * grey + 0.3 * 200).astype(np.uint8)
