import os

import pytest
from hypothesis import settings

from gym_visualrl import ENV_IDS

# Tests run side by side, and must open no window.
os.environ["OMP_NUM_THREADS"] = "1"
for variable in ("DISPLAY", "WAYLAND_DISPLAY"):
    os.environ.pop(variable, None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=200, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=ENV_IDS)
def env_id(request):
    """Every registered id, so that a new environment is covered without new tests."""
    if "Bullet" in request.param:
        pytest.importorskip("pybullet")
    return request.param
