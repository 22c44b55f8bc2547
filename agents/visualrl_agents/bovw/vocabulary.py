"""Visual words, and pictures as normalised histograms of them."""

import dataclasses
import warnings
from collections import OrderedDict
from collections.abc import Sequence

import numpy as np
import xxhash

from visualrl_agents.bovw.config import BovwConfig
from visualrl_agents.bovw.distances import euclidean_distance, intersection_distance
from visualrl_agents.bovw.features import Features

FEWEST_FEATURES = 20
_AXES = 32
_FEATURES_PER_WORD = 40
"""How many features k-means is given for each word that it must find."""


@dataclasses.dataclass
class Vocabulary:
    """The visual words, and how many features of a picture count towards its histogram."""

    projection: np.ndarray
    """Onto the descriptors' leading principal axes, where words are found and looked up quickly."""
    centres: np.ndarray
    features_kept: int = 0
    unrelated_euclidean: float = 1.0
    """The median Euclidean distance between unrelated views."""

    def __post_init__(self) -> None:
        self._offsets = (self.centres**2).sum(axis=1) / 2

    def words_of(self, vectors: np.ndarray) -> np.ndarray:
        closeness = vectors @ self.projection @ self.centres.T
        closeness -= self._offsets
        return closeness.argmax(axis=1)

    def histogram(self, words: np.ndarray) -> np.ndarray:
        kept = words[: self.features_kept]
        return (np.bincount(kept, minlength=len(self.centres)) / len(kept)).astype(np.float32)


def learn_vocabulary(
    pictures: Sequence[np.ndarray], features: Features, config: BovwConfig, rng: np.random.Generator
) -> Vocabulary:
    """Cluster the pictures' descriptors, then settle how many features a picture keeps.

    With too many, unrelated views share so many words that they fall into each other's states. With
    too few, a small step changes every word.
    """
    from sklearn.cluster import KMeans
    from sklearn.decomposition import PCA
    from sklearn.exceptions import ConvergenceWarning

    pictures = [descriptors for descriptors in pictures if len(descriptors)]
    if sum(map(len, pictures)) < config.words:
        raise ValueError(f"the pictures have too little texture to give {config.words} visual words")
    pool = np.concatenate(pictures)
    sample = features.as_vectors(pool[rng.permutation(len(pool))[: _FEATURES_PER_WORD * config.words]])
    axes = PCA(min(_AXES, *sample.shape), svd_solver="covariance_eigh").fit(sample).components_
    means = KMeans(config.words, init="random", n_init=1, max_iter=10, random_state=int(rng.integers(2**31)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Repeated pictures repeat their features.
        vocabulary = Vocabulary(np.ascontiguousarray(axes.T), means.fit(sample @ axes.T).cluster_centers_)

    chosen = rng.permutation(len(pictures))[:100]
    words = [vocabulary.words_of(features.as_vectors(pictures[index])) for index in chosen]
    for count in range(config.most_features, min(FEWEST_FEATURES, config.most_features) - 1, -10):
        vocabulary.features_kept = count
        histograms = np.array([vocabulary.histogram(picture) for picture in words])
        if np.median([intersection_distance(h, histograms) for h in histograms]) >= config.unrelated_distance:
            break
    vocabulary.unrelated_euclidean = (
        float(np.median([euclidean_distance(h, histograms) for h in histograms])) or 1.0
    )
    return vocabulary


class Encoder:
    """Turns pictures into histograms. On a followed path pictures recur exactly, so it remembers them."""

    def __init__(self, features: Features, vocabulary: Vocabulary, cache_size: int) -> None:
        self.vocabulary = vocabulary
        self.extractions = 0
        self._features, self._cache_size = features, cache_size
        self._cache: OrderedDict[int, np.ndarray | None] = OrderedDict()

    def __call__(self, picture: np.ndarray) -> np.ndarray | None:
        """None for a picture without features."""
        key = xxhash.xxh3_128_intdigest(np.ascontiguousarray(picture).data)
        if key in self._cache:
            self._cache.move_to_end(key)
            return self._cache[key]
        self.extractions += 1
        histogram = self._cache[key] = self.of_descriptors(
            self._features(picture, self.vocabulary.features_kept)
        )
        if len(self._cache) > self._cache_size:
            self._cache.popitem(last=False)
        return histogram

    def of_descriptors(self, descriptors: np.ndarray) -> np.ndarray | None:
        if not len(descriptors):
            return None
        return self.vocabulary.histogram(self.vocabulary.words_of(self._features.as_vectors(descriptors)))
