"""Sets of wall photos that the project does not ship, gathered from Debian 12's packages into runs/photos/.

It needs `apt-get` and `dpkg-deb`, but no root, and installs nothing. Each package's authors and licences
are in its `usr/share/doc/*/copyright`, which is unpacked with it.
"""

import subprocess
from pathlib import Path

from benchmarks.publish import RUNS

FOLDER = RUNS / "photos"
UNSEEN = {
    "wallpapers": {
        "mate-backgrounds=1.26.0-1": "backgrounds/mate/nature/*.jpg",
        "lomiri-wallpapers-16.04=20.04.0-2": "backgrounds/*.jpg",
        "palapeli-data=4:22.12.3-1": "palapeli/collection/*.jpg",
    },
    "outdoors": {
        "tuxpaint-data=1:0.9.28-sdl2-1": "tuxpaint/*/*.jp*g",
        "plasma-workspace-wallpapers=4:5.27.5-2": "wallpapers/*/contents/images/2560x1600.jpg",
    },
}
"""Never tune on these. Each names its packages, and the pictures to take from their `usr/share`."""
FOR_TUNING = {
    "samples": {"opencv-doc=4.6.0+dfsg-12": "doc/opencv-doc/examples/data/[a-z]*[a-z].jpg"},
    "illustrations": {"opencv-doc=4.6.0+dfsg-12": "doc/opencv-doc/opencv4/html/*.jpg"},
    "flash-cards": {"pysiogame=4.20.01-1": "games/pysiogame/res/images/fc/*.jpg"},
}


def gather(name: str) -> Path:
    """The folder of the set `name`. Its packages are downloaded on first use."""
    folder = FOLDER / name
    folder.mkdir(parents=True, exist_ok=True)
    for package, pattern in (UNSEEN | FOR_TUNING)[name].items():
        shared = _unpacked(package) / "usr/share"
        for photo in shared.glob(pattern):
            link = folder / "-".join(photo.relative_to(shared).parts)
            if not photo.is_symlink() and not link.exists():
                link.hardlink_to(photo)
    return folder


def _unpacked(package: str) -> Path:
    folder = FOLDER / "packages" / package.partition("=")[0]
    if not (folder / "files").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "--extract", *folder.glob("*.deb"), folder / "partial"], check=True)
        (folder / "partial").rename(folder / "files")
    return folder / "files"


if __name__ == "__main__":
    for name in UNSEEN | FOR_TUNING:
        print(gather(name))
