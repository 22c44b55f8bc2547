"""The disk cache of machine code is never stale, and never the reason why a call fails."""

import importlib
import sys

import numba
import numpy as np
import pytest

SOURCES = {
    "first/constants.py": "import numpy as np\nSCALE = 2\nTABLE = np.array([1, 2])\n",
    "first/helpers.py": """
from gym_visualrl.core.compiled import subroutine
from first.constants import SCALE
@subroutine
def scaled(x):
    return SCALE * x + 10
""",
    "second/kernels.py": """
from gym_visualrl.core.compiled import kernel
from first import constants, helpers
@kernel
def answer(x):
    return helpers.scaled(x) + constants.TABLE[x]
""",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Writes two packages, and imports their kernel anew at each call, as a new process would."""
    for name, source in SOURCES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).with_name("__init__.py").touch()
        (tmp_path / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))

    def load():
        for name in [name for name in sys.modules if name.partition(".")[0] in ("first", "second")]:
            del sys.modules[name]
        return importlib.import_module("second.kernels").answer

    assert load()(1) == 14
    return load


def was_cached(kernel):
    return kernel(1) == 14 and bool(kernel.stats.cache_hits)


@pytest.mark.parametrize(
    ("file", "old", "new", "answer"),
    [
        ("first/helpers.py", "+ 10", "+ 20", 24),
        ("first/constants.py", "SCALE = 2", "SCALE = 5", 17),
        ("first/constants.py", "[1, 2]", "[1, 7]", 19),
    ],
)
def test_an_edit_to_anything_that_a_kernel_uses_takes_effect(load, tmp_path, file, old, new, answer):
    (tmp_path / file).write_text(SOURCES[file].replace(old, new))
    assert load()(1) == answer


def test_other_edits_keep_the_cache(load, tmp_path):
    (tmp_path / "first/constants.py").write_text("UNUSED = 3\n" + SOURCES["first/constants.py"])
    assert was_cached(load())


@pytest.mark.parametrize("suffix", [".nbi", ".nbc"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_cache_is_rebuilt(load, tmp_path, suffix, kept):
    (file,) = tmp_path.rglob("*answer*" + suffix)
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert load()(1) == 14
    assert was_cached(load())


def test_a_full_disk_does_not_stop_a_kernel(load, monkeypatch):
    def refuse(*paths):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.replace", refuse)
    assert load()(np.int32(1)) == 14  # Another type, so there is code to save.


def test_code_without_bounds_checks_is_not_loaded_when_they_are_asked_for(load, monkeypatch):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    with pytest.raises(IndexError):
        load()(2)
