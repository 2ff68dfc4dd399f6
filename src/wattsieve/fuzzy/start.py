"""Initial rules for training to start from: by k-means, or on a grid."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans

from wattsieve.core.arrays import Bools, Floats, Ints
from wattsieve.fuzzy.native_threads import one_native_thread
from wattsieve.fuzzy.rules import RuleBase, as_floats
from wattsieve.fuzzy.scaling import Scaling

_CLUSTERED_ROWS = 3000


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


def shared_width(centres: Floats) -> float:
    """Eq. 3: the greatest distance between two centres, over the root of twice their count."""
    return float(pdist(centres).max(initial=0) / np.sqrt(2 * len(centres))) or 1.0


def voting_start(inputs: Floats, classes: Ints, count: int, consequents: Floats, *, seed: int) -> RuleBase:
    """The paper's start: cluster all rows together, and give each rule the consequents of its commonest class."""
    scaling = Scaling.standard(inputs)
    centres, used, members = cluster(scaling.inputs(inputs), count, seed)
    votes = [np.bincount(classes[used[members == rule]]).argmax() for rule in range(len(centres))]
    return scaling.unscaled(RuleBase(centres, np.full_like(centres, shared_width(centres)), consequents[votes]))


def without_redundant(rules: RuleBase, overlap: float = 0.9) -> RuleBase:
    """Drop each rule with an earlier one's consequents, if each fires at `overlap` or more on the other's centre."""
    kept = [0]
    for rule in range(1, len(rules)):
        offsets = (rules.centres[kept] - rules.centres[rule]) / np.minimum(rules.widths[kept], rules.widths[rule])
        is_close = np.square(offsets).sum(axis=1) <= -np.log(overlap)
        if not (is_close & (rules.consequents[kept] == rules.consequents[rule]).all(axis=1)).any():
            kept.append(rule)
    return RuleBase(rules.centres[kept], rules.widths[kept], rules.consequents[kept])


def grid_start(low: float, high: float, count: int) -> RuleBase:
    """Rules on one input, evenly spaced from `low` to `high`. Neighbours cross at 0.5."""
    count = count if high > low else 1
    width = (high - low) / (count - 1) / (2 * np.sqrt(np.log(2))) if count > 1 else 1.0
    centres = as_floats(np.linspace(low, high, count)[:, None])
    return RuleBase(centres, np.full_like(centres, max(width, np.finfo(np.float32).tiny)), np.zeros_like(centres))
