import pytest

from gym_visualrl import ENV_IDS
from tests.envs.stateful import check_coverage
from tests.helpers import run_python

QUICK = ["RetinaRobotNoisy-v0", "PhotoImageGoal-v0", "PhotoForage-v0"]
"""Every kernel has to be compiled again with bounds checks, so the quick run takes few ids."""


def test_every_public_method_has_a_rule():
    check_coverage()


@pytest.mark.parametrize(
    ("env_ids", "examples"), [(QUICK, 6), pytest.param(ENV_IDS, 25, marks=pytest.mark.slow)]
)
def test_no_program_crashes_and_a_refused_call_changes_nothing(env_ids, examples):
    if "PhotoRoomBullet-v0" in env_ids:
        pytest.importorskip("pybullet")
    done = run_python(
        f"from tests.envs.stateful import run; run({env_ids}, {examples})", NUMBA_BOUNDSCHECK="1"
    )
    assert done.stdout.split() == env_ids
