import shutil

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

from gym_visualrl.room.photos import SETS, choose_photos

ORIGINAL = Image.open(SETS / "default" / "koala.jpg").resize((128, 128))


def decoded(folder):
    return choose_photos(str(folder), 1, (96, 64)).pixels()[0].astype(float)


def rotated_by_exif(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    ORIGINAL.rotate(90).save(path, exif=exif, quality=95)


def padded(size):
    image = Image.new("RGB", size, "red")
    image.paste(ORIGINAL, ((size[0] - 128) // 2, (size[1] - 128) // 2))
    return image


COLOUR = {
    "UPPER.JPG": lambda path: ORIGINAL.save(path, quality=95),
    "château.webp": lambda path: ORIGINAL.save(path, lossless=True),
    "palette.png": lambda path: ORIGINAL.quantize(256).save(path),
    "rgba.png": lambda path: ORIGINAL.convert("RGBA").save(path),
    "cmyk.jpeg": lambda path: ORIGINAL.convert("CMYK").save(path, quality=95),
    "rotated.jpg": rotated_by_exif,
    "wide.png": lambda path: padded((900, 128)).save(path),
    "tall.png": lambda path: padded((128, 300)).save(path),
}
GREY = {
    "grey.png": lambda path: ORIGINAL.convert("L").save(path),
    "sixteen.png": lambda path: Image.fromarray(np.asarray(ORIGINAL.convert("L"), np.uint16) * 257).save(
        path
    ),
}


@pytest.mark.parametrize("name", [*COLOUR, *GREY])
def test_photos_as_people_have_them_look_the_same(name, tmp_path):
    (COLOUR | GREY)[name](tmp_path / name)
    expected = ORIGINAL if name in COLOUR else ORIGINAL.convert("L").convert("RGB")
    assert abs(decoded(tmp_path) - np.asarray(expected)).mean() < 5


def test_transparent_parts_are_white(tmp_path):
    Image.new("RGBA", (8, 8), (9, 9, 9, 0)).save(tmp_path / "clear.png")
    assert decoded(tmp_path).min() == 255


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SETS / "default", tmp_path / "photos")


def view(photos):
    return gym.make("PhotoRoom-v0", photos=photos).reset(seed=0)[0]


def test_stray_files_change_nothing(folder):
    (folder / ".thumbnails").mkdir()
    for name in (".DS_Store", "._koala.jpg", "notes.txt", "Thumbs.db", ".thumbnails/a.png"):
        (folder / name).write_text("not a photo")
    assert np.array_equal(view(folder), view("default"))


def test_a_large_nested_folder_is_sampled_evenly_and_only_those_are_read(tmp_path):
    for category in range(32):
        (tmp_path / f"{category:03}.things").mkdir()
        ORIGINAL.rotate(category).save(tmp_path / f"{category:03}.things" / "000.jpg")
        for number in range(1, 100):
            (tmp_path / f"{category:03}.things" / f"{number:03}.jpg").touch()
    assert view(tmp_path).std() > 10


def test_a_photo_replaced_in_place_changes_the_pixels(folder):
    before = view(folder)
    for file in folder.iterdir():
        shutil.copy2(SETS / "heldout" / "dragon.jpg", file)
    assert not np.array_equal(view(folder), before)


def test_too_few_photos_are_counted(folder):
    (folder / "koala.jpg").unlink()
    with pytest.raises(ValueError, match="holds 31 photos and this room needs 32"):
        view(folder)
    with pytest.raises(ValueError, match="no folder"):
        view(folder / "nowhere")


@pytest.mark.parametrize("kept", [0, 10, 5000])
def test_a_damaged_photo_is_named(folder, kept):
    (folder / "koala.jpg").write_bytes((folder / "koala.jpg").read_bytes()[:kept])
    with pytest.raises(ValueError, match=r"koala\.jpg"):
        view(folder)


def test_every_shipped_photo_has_its_credit():
    credited = {line.split("\t")[0] for line in (SETS / "credits.tsv").read_text("utf-8").splitlines()[1:]}
    assert credited == {f"{file.parent.name}/{file.name}" for file in SETS.glob("*/*")}
