"""Class balancing of training rows, by k-means undersampling and SMOTE."""

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import ClusterCentroids

from wattsieve.core.arrays import Floats, Ints
from wattsieve.fuzzy.native_threads import one_native_thread
from wattsieve.fuzzy.rules import as_floats
from wattsieve.fuzzy.scaling import Scaling

_NEIGHBOURS = 2


def rebalance(
    inputs: Floats, classes: Ints, *, oversample: float, undersample: float, seed: int
) -> tuple[Floats, Ints]:
    """Resample inputs × rows and their classes, so that the classes are closer in size.

    The largest class is replaced by k-means centroids, `undersample` times as many as its rows. SMOTE then grows every
    class to `oversample` times the largest. A class with too few rows to have two neighbours stays as it is.
    """
    counts = np.bincount(classes)
    if np.count_nonzero(counts) < 2:
        return inputs, classes
    scaling = Scaling.standard(inputs)
    points, labels = scaling.inputs(inputs).T, classes
    with one_native_thread():
        if undersample < 1:
            wanted = {int(counts.argmax()): max(round(undersample * counts.max()), 1)}
            centroids = ClusterCentroids(sampling_strategy=wanted, random_state=seed, voting="soft")
            points, labels = centroids.fit_resample(points, labels)
            counts = np.bincount(labels)
        size = round(oversample * counts.max())
        if wanted := {label: size for label, count in enumerate(counts) if _NEIGHBOURS < count < size}:
            smote = SMOTE(sampling_strategy=wanted, k_neighbors=_NEIGHBOURS, random_state=seed)
            points, labels = smote.fit_resample(points, labels)
    if labels is classes:
        return inputs, classes
    return as_floats((points * scaling.unit + scaling.origin).T), labels
