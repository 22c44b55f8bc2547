"""The wall photos: found, decoded once per process, and cropped square."""

import dataclasses
import functools
import os
import unicodedata
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

SETS = Path(__file__).parent / "photo_sets"
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff")
ENOUGH = 32
"""Photos that any room can do with. A larger room repeats them, unless the folder has more."""
MOST = 128


@dataclasses.dataclass(frozen=True)
class PhotoSet:
    """Names a set of decoded photos. Equal sets share their pixels."""

    files: tuple[Path, ...]
    checksums: tuple[int, ...]
    size: int
    goal_sign: bool
    """Whether the sign that marks a maze's goal follows the photos."""

    @functools.lru_cache(maxsize=4)  # noqa: B019
    def pixels(self) -> np.ndarray:
        """uint8, `(count, size, size, 3)`."""
        photos = [_decode(file, self.size) for file in self.files]
        return np.stack([*photos, _goal_sign(self.size)] if self.goal_sign else photos)


def choose_photos(source: str, faces: int, frame: tuple[int, int], goal_sign: bool) -> PhotoSet:
    """Photos for `faces` wall faces, spread evenly over a folder, as sharp as the frame can show."""
    folder = SETS / source if source in ("default", "heldout") else Path(source)
    found, needed = _find(folder), min(faces, ENOUGH)
    if len(found) < needed:
        raise ValueError(
            f"{folder} holds {len(found)} photos and this room needs {needed} (as {', '.join(SUFFIXES)})"
        )
    count = min(len(found), faces, MOST)
    files = tuple(Path(found[k * len(found) // count]) for k in range(count))
    # From the edge of its no-entry zone, a photo is as wide as the frame and 1.5 times as high.
    size = next((size for size in (64, 128, 256) if size >= max(frame[0], 1.5 * frame[1])), 512)
    return PhotoSet(files, tuple(zlib.crc32(file.read_bytes()) for file in files), size, goal_sign)


def _find(folder: Path) -> list[str]:
    if not folder.is_dir():
        raise ValueError(f'photos must be "default", "heldout" or a folder, and {folder} is no folder')
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [f"{parent}{os.sep}{name}" for name in names if _is_photo(name)]
    # The same order on every system, whatever it does to accents, case and separators.
    return sorted(found, key=lambda path: (unicodedata.normalize("NFC", path).lower().split(os.sep), path))  # noqa: PTH206


def _is_photo(name: str) -> bool:
    return name.lower().endswith(SUFFIXES) and not name.startswith(".")


def _decode(file: Path, size: int) -> np.ndarray:
    try:
        with Image.open(file) as stored:
            stored.draft(None, (size, size))
            image = ImageOps.exif_transpose(stored)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"cannot read the photo {file}: {error}") from None
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(ImageOps.fit(image.convert("RGB"), (size, size), Image.Resampling.BICUBIC))


def _goal_sign(size: int) -> np.ndarray:
    """Bright green rings, unlike anything in a photograph."""
    across = np.linspace(-1, 1, size)
    rings = (np.hypot(across, across[:, None]) * 4).astype(int) % 2
    return np.array([(0, 230, 60), (235, 255, 120)], np.uint8)[rings]
