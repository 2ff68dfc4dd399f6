"""An exact factorial hidden Markov model (Kolter and Johnson, 2011), with NILMTK's defaults."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wattsieve.core.arrays import Doubles, Floats, Ints
from wattsieve.core.kernels import exact_kernel
from wattsieve.core.recording import Recording
from wattsieve.services.benchmark.methods.baselines import cluster_centres, combination_sums
from wattsieve.services.benchmark.methods.interface import Method, Splitter, known_watts, splitter_of_known_rows

# hmmlearn's defaults, which NILMTK keeps: rounds of Baum-Welch, the gain in log likelihood that ends them, and the
# prior on each state's squared deviations.
_ROUNDS, _LEAST_GAIN, _VARIANCE_PRIOR = 10, 0.01, 0.01
# NILMTK gives the mains this variance, in W², whatever the states.
_MAINS_VARIANCE = 5.0
_TINY = 1e-300
# Viterbi keeps a pointer for each row and combination of states, so a long mains is decoded in pieces of this many.
_MOST_POINTERS = 1 << 26


@dataclass(frozen=True)
class Fhmm(Method):
    """A two-state Markov chain for each appliance, decoded together by Viterbi."""

    most_appliances = 12

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Splitter:
        means, moves = map(np.array, zip(*(fit_chain(known_watts(homes, name)) for name in appliances), strict=True))
        sums, log_moves, count = combination_sums(list(means)), np.log(moves + _TINY), len(appliances)

        def split(mains: Floats) -> Floats:
            pieces = np.array_split(mains, len(mains) * len(sums) // _MOST_POINTERS + 1)
            path = np.concatenate([likeliest_path(piece, sums, log_moves, _MAINS_VARIANCE) for piece in pieces])
            return np.take_along_axis(means, np.array(np.unravel_index(path, [2] * count)), axis=1).astype(np.float32)

        return splitter_of_known_rows(appliances, split)


def fit_chain(watts: Floats) -> tuple[Doubles, Doubles]:
    """The mean watts of two Gaussian states, and the probability of each move between them, by Baum-Welch."""
    values = watts.astype(np.float64)[:, None]
    means, variances = np.resize(cluster_centres(watts, 2), 2), np.full(2, values.var() + _VARIANCE_PRIOR)
    moves, last = np.full((2, 2), 0.5), -np.inf
    for _ in range(_ROUNDS):
        log_densities = -0.5 * (np.log(variances) + (values - means) ** 2 / variances)
        peaks = log_densities.max(axis=1, keepdims=True)
        shares, counts, log_scale = forward_backward(np.exp(log_densities - peaks) + _TINY, moves)
        rows = shares.sum(axis=0) + _TINY
        means = (shares * values).sum(axis=0) / rows
        variances = ((shares * (values - means) ** 2).sum(axis=0) + _VARIANCE_PRIOR) / rows
        moves = (counts + _TINY) / (counts + _TINY).sum(axis=1, keepdims=True)
        if (log_likelihood := log_scale + peaks.sum()) - last < _LEAST_GAIN:
            break
        last = log_likelihood
    return means, moves


@exact_kernel
def forward_backward(densities: Doubles, moves: Doubles) -> tuple[Doubles, Doubles, float]:
    """Each row's probability of each of two states, the expected count of each move, and the log likelihood."""
    shares, counts, log_likelihood = np.empty_like(densities), np.zeros((2, 2)), 0.0
    low = high = 0.5
    for row in range(len(densities)):
        low, high = low * densities[row, 0], high * densities[row, 1]
        log_likelihood += np.log(low + high)
        low, high = low / (low + high), high / (low + high)
        shares[row, 0], shares[row, 1] = low, high
        low, high = low * moves[0, 0] + high * moves[1, 0], low * moves[0, 1] + high * moves[1, 1]
    for row in range(len(densities) - 2, -1, -1):
        low, high = shares[row, 0], shares[row, 1]
        shares[row] = 0
        for later in range(2):
            weight = shares[row + 1, later] / (low * moves[0, later] + high * moves[1, later] + _TINY)
            for state in range(2):
                both = (high if state else low) * moves[state, later] * weight
                shares[row, state] += both
                counts[state, later] += both
    return shares, counts, log_likelihood


@exact_kernel
def likeliest_path(mains: Floats, sums: Doubles, log_moves: Doubles, variance: float) -> Ints:
    """Each row's index into `sums`, whose bits are the chains' states, the first chain's highest.

    The chains move independently, so the best move is found one chain at a time.
    """
    chains, size = len(log_moves), len(sums)
    best, origins = np.zeros(size), np.empty((len(mains), size), np.uint16)
    for row in range(len(mains)):
        origin = origins[row]
        origin[:] = np.arange(size)
        for chain in range(chains if row else 0):
            bit, move = 1 << (chains - 1 - chain), log_moves[chain]
            for off in range(size):
                if off & bit:
                    continue
                score_off, score_on, from_off, from_on = best[off], best[off | bit], origin[off], origin[off | bit]
                for state in range(2):
                    by_off, by_on = score_off + move[0, state], score_on + move[1, state]
                    best[off + state * bit] = max(by_off, by_on)
                    origin[off + state * bit] = from_off if by_off >= by_on else from_on
        for combination in range(size):
            best[combination] -= (mains[row] - sums[combination]) ** 2 / (2 * variance)
        best -= best.max()
    path, combination = np.empty(len(mains), np.int64), int(best.argmax())
    for row in range(len(mains) - 1, -1, -1):
        path[row] = combination
        combination = int(origins[row, combination])
    return path
