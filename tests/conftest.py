import os

import pytest
from hypothesis import settings

from gym_visualrl import ENV_IDS
from gym_visualrl.core.extras import MissingExtraError

# Tests run side by side, and must open no window.
os.environ["OMP_NUM_THREADS"] = "1"
for variable in ("DISPLAY", "WAYLAND_DISPLAY"):
    os.environ.pop(variable, None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=200, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """PyBullet and mahotas have no wheels for some Pythons. A test that needs a missing one is skipped."""
    try:
        return (yield)
    except MissingExtraError as error:
        if error.args[1] not in ("bullet", "surf"):
            raise
        pytest.skip(str(error))


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(params=ENV_IDS)
def env_id(request):
    """Every registered id, so that a new environment is covered without new tests."""
    if "Bullet" in request.param:
        pytest.importorskip("pybullet")
    return request.param
