"""Local features of a picture, strongest first. They are upright where the library allows."""

from collections.abc import Callable
from operator import attrgetter

import cv2
import numpy as np

from gym_visualrl.core.extras import require

__all__ = ["SMALLEST_FRAME", "Features", "has_surf"]

SMALLEST_FRAME = (160, 106)

type Describe = Callable[[np.ndarray, int], np.ndarray]
"""From a grey picture and a count to at most that many descriptors, a row each."""


def has_surf() -> bool:
    """Whether the installed OpenCV was built with SURF."""
    try:
        cv2.xfeatures2d.SURF_create()  # type: ignore[attr-defined]
    except AttributeError, cv2.error:
        return False
    return True


class Features:
    """Describes pictures with one `kind` of feature, as named in `BovwConfig.features`."""

    def __init__(self, kind: str, working_width: int) -> None:
        self._working_width = working_width
        self._binary = kind == "orb"
        self._describe = {"orb": _orb, "sift": _sift, "surf": _surf, "mahotas-surf": _mahotas_surf}[kind]()

    def __call__(self, picture: np.ndarray, count: int) -> np.ndarray:
        """At most `count` descriptors of a uint8 RGB picture, a row each."""
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        height, width = grey.shape
        if width > self._working_width:
            size = (self._working_width, round(height * self._working_width / width))
            grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        # Detectors have fixed thresholds, so stretching makes dull or dark photos work like others.
        return self._describe(cv2.normalize(grey, grey, 0, 255, cv2.NORM_MINMAX), count)

    def as_vectors(self, descriptors: np.ndarray) -> np.ndarray:
        """float32 rows whose Euclidean distances are meaningful. ORB's are packed bits until then."""
        return (np.unpackbits(descriptors, axis=1) if self._binary else descriptors).astype(np.float32)


def _opencv(detector: cv2.Feature2D) -> Describe:
    def describe(grey: np.ndarray, count: int) -> np.ndarray:
        # SIFT reports a point once for each of its orientations.
        distinct = {(point.pt, point.octave): point for point in detector.detect(grey)}
        points = sorted(distinct.values(), key=attrgetter("response"), reverse=True)[:count]
        for point in points:
            point.angle = 0
        points, descriptors = detector.compute(grey, points)  # type: ignore[assignment]
        if descriptors is None:
            return np.empty((0, 0), np.uint8)
        return descriptors[np.argsort([-point.response for point in points], kind="stable")]

    return describe


def _orb() -> Describe:
    """On a blurred picture, where the same corners are found again after a small move."""
    describe = _opencv(cv2.ORB.create(nfeatures=400, nlevels=3, edgeThreshold=16, fastThreshold=15))
    return lambda grey, count: describe(cv2.GaussianBlur(grey, (0, 0), 1), count)


def _sift() -> Describe:
    return _opencv(cv2.SIFT.create(contrastThreshold=0.02))


def _surf() -> Describe:
    if not has_surf():
        raise ImportError(
            'features="surf" needs an OpenCV with SURF, which its wheels leave out because of a patent. '
            'If you may use SURF, `make surf` in a clone builds one (see docs/ueno.md). features="orb" '
            "needs nothing, and learns as well"
        )
    return _opencv(cv2.xfeatures2d.SURF_create(100, upright=True))  # type: ignore[attr-defined]


def _mahotas_surf() -> Describe:
    """It cannot be upright, and so changes more under a small move. Blurring steadies its orientations."""
    surf = require("mahotas.features.surf", "surf").surf

    def describe(grey: np.ndarray, count: int) -> np.ndarray:
        blurred = cv2.GaussianBlur(grey, (0, 0), 2)
        descriptors = surf(blurred, nr_octaves=3, nr_scales=5, max_points=count, descriptor_only=True)
        return descriptors.astype(np.float32)

    return describe
