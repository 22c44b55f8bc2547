"""`python -m benchmarks.regression CHECKOUT`: this code's rates over those of another version, in turns."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator

from benchmarks import timing
from benchmarks.publish import ROOT
from visualrl_agents.studies.tables import Table

IDS = (
    "RetinaRobot-v0",
    "RetinaRobotNoisy-v0",
    "PhotoRoom-v0",
    "PhotoRoomHD-v0",
    "PhotoImageGoal-v0",
    "PhotoMaze-v0",
)
INTERFACES = {
    "gym.make": "timing.single(gym.make({!r}))",
    **{f"make_vec × {count}": f"timing.native({{!r}}, {count})" for count in (1, 16, 256)},
    **{
        f"SB3 × {count}": f"timing.sb3(gym_visualrl.sb3.make_vec_env({{!r}}, {count}))"
        for count in (1, 16, 256)
    },
}
_WORKER = """
import sys
sys.path.insert(0, sys.argv[1])
import gymnasium as gym, gym_visualrl
sys.path[0] = sys.argv[2]
from benchmarks import timing
for line in sys.stdin:
    if line.strip().isdigit():
        print(stepper(int(line)), flush=True)
    else:
        stepper = eval(line)
"""


@contextlib.contextmanager
def _worker(checkout: str) -> Iterator[subprocess.Popen]:
    command = [sys.executable, "-c", _WORKER, checkout, str(ROOT)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield process


def _stepper(worker: subprocess.Popen, code: str) -> timing.Stepper:
    def run(calls: int) -> int:
        print(calls, file=worker.stdin, flush=True)
        return int(next(worker.stdout or iter(())))

    print(code, file=worker.stdin)
    return run


def over(checkout: str) -> Table:
    rows = []
    with _worker(str(ROOT)) as ours, _worker(checkout) as theirs:
        for env_id in IDS:
            ratios = []
            for code in INTERFACES.values():
                steppers = (_stepper(worker, code.format(env_id)) for worker in (ours, theirs))
                rate, other = timing.rates(*steppers, seconds=0.04, rounds=5)
                ratios.append(f"{rate / other:.2f}×")
            rows.append([env_id, *ratios])
    return Table(["id", *INTERFACES], rows)


if __name__ == "__main__":
    print(over(sys.argv[1]).text())
