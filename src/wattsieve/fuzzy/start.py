"""First rules, from k-means."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import ThreadpoolController

from wattsieve.fuzzy.rules import RuleBase, as_floats
from wattsieve.fuzzy.scaling import Scaling
from wattsieve.runtime.arrays import Bools, Floats, Ints

_CLUSTERED_ROWS = 3000
_NATIVE_POOLS = ThreadpoolController()
_POOL_LOCK = threading.RLock()


@contextmanager
def one_native_thread() -> Iterator[None]:
    """BLAS and OpenMP sum in an order that depends on their thread count, which is one setting for the process."""
    with _POOL_LOCK, _NATIVE_POOLS.limit(limits=1):
        yield


def cluster(inputs: Floats, count: int, seed: int) -> tuple[Floats, Ints, Ints]:
    """k-means on a sample of inputs × rows: at most `count` centres × inputs, the rows used, and each one's cluster."""
    rows = inputs.shape[1]
    used = np.random.default_rng(seed).choice(rows, min(rows, max(_CLUSTERED_ROWS, 20 * count)), replace=False)
    points = as_floats(inputs[:, used].T)
    # Points that k-means cannot tell apart would leave clusters empty.
    grain = 1e-2 * float(points.std(axis=0, dtype=np.float64).max()) or 1.0
    rounded = np.rint((points - points[0]) / grain).astype(np.int32)
    distinct = len(np.unique(rounded.view(f"V{rounded.strides[0]}")))
    with one_native_thread():
        means = KMeans(min(count, distinct), n_init=1, max_iter=30, random_state=seed % 2**32).fit(points)
    filled, members = np.unique(means.labels_, return_inverse=True)
    return as_floats(means.cluster_centers_[filled]), used, members


def class_start(
    inputs: Floats, classes: Ints, counts: Sequence[int], consequents: Floats, *, seed: int, spread: float = 2.0
) -> RuleBase:
    """Cluster each class apart, so that rare classes get rules too. The inputs × rows may be in any units.

    Class k gets at most `counts[k]` rules, which start with `consequents[k]`. A rule's width along each input is
    `spread` times its cluster's deviation, widened a little by the input's own.
    """
    scaling = Scaling.standard(inputs)
    scaled = scaling.inputs(inputs)
    centres, variances, owners = [], [], []
    for label in np.unique(classes):
        points = scaled[:, classes == label]
        means, used, members = cluster(points, counts[label], seed)
        centres.append(means)
        variances += [points[:, used[members == index]].var(axis=1) for index in range(len(means))]
        owners += [label] * len(means)
    widths = spread * np.sqrt(np.array(variances) + 0.25)
    return scaling.unscaled(RuleBase(np.vstack(centres), widths, np.asarray(consequents)[owners]))


def on_off_start(inputs: Floats, on: Bools, rules: int, *, seed: int) -> RuleBase:
    """Half the rules on the rows that are on and half on the rest, with one output: a logit, for the logistic loss."""
    counts = (max(rules - rules // 2, 1), max(rules // 2, 1))
    return class_start(inputs, on.astype(np.int64), counts, as_floats([[-3], [3]]), seed=seed)
