import shutil
import zlib

import gymnasium as gym
import numpy as np
import pillow_heif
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


def test_a_phones_heic_files_hang_like_any_others(folder):
    for file in list(folder.iterdir()):
        pillow_heif.from_pillow(Image.open(file).resize((64, 64))).save(file.with_suffix(".HEIC"), quality=90)
        file.unlink()
    assert abs(view(folder).astype(int) - view("default")).mean() < 5


def test_a_heic_file_that_was_named_jpg_is_read(folder):
    pillow_heif.from_pillow(ORIGINAL).save(folder / "koala.jpg")
    assert abs(view(folder).astype(int) - view("default")).mean() < 1


def test_linked_folders_are_read_once_even_in_a_loop(folder, tmp_path):
    (tmp_path / "album").mkdir()
    for name, target in (("a", folder), ("b", folder), ("loop", tmp_path / "album")):
        (tmp_path / "album" / name).symlink_to(target)
    assert np.array_equal(view(tmp_path / "album"), view("default"))
    assert len(gym.make("PhotoMaze-v0", photos=tmp_path / "album").unwrapped.photo_files) == 32


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_a_tiff_with_no_agreed_white_is_refused_by_name(folder, dtype):
    (folder / "koala.jpg").unlink()
    Image.fromarray(np.asarray(ORIGINAL.convert("L")).astype(dtype)).save(folder / "koala.tif")
    with pytest.raises(ValueError, match=r"koala\.tif.*32-bit"):
        view(folder)


def test_a_link_to_nowhere_is_named(folder):
    (folder / "koala.jpg").unlink()
    (folder / "koala.jpg").symlink_to(folder / "gone")
    with pytest.raises(ValueError, match=r"koala\.jpg"):
        view(folder)


@pytest.mark.parametrize("env_id", ["PhotoRoom-v0", "PhotoMaze-v0", "PhotoKeyDoor-v0"])
def test_the_files_that_hang_give_the_same_room_whatever_else_the_folder_gains(env_id, folder):
    env = gym.make(env_id, photos=folder)
    files = env.unwrapped.photo_files
    assert env.unwrapped.photo_checksums == tuple(zlib.crc32(file.read_bytes()) for file in files)
    shutil.copy(SETS / "heldout" / "dragon.jpg", folder / "aardvark.jpg")
    assert np.array_equal(gym.make(env_id, photos=files).reset(seed=0)[0], env.reset(seed=0)[0])
    assert not np.array_equal(gym.make(env_id, photos=files[::-1]).reset(seed=0)[0], env.reset(seed=0)[0])
    assert gym.make(env_id).unwrapped.photo_files == ()
