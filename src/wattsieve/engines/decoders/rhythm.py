"""The decoder for a compressor whose cycle is known, which carries it through hours when other loads hide it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Floats, Int32s
from wattsieve.core.kernels import exact_kernel
from wattsieve.engines.decoders.interface import Decision, Decoder
from wattsieve.engines.decoders.probabilities import LOG_ODDS, Probabilities, nearness
from wattsieve.engines.interface import Profile
from wattsieve.signal import windows
from wattsieve.signal.levels import LARGE_LOAD_WATTS
from wattsieve.signal.runs import find_runs

# Time is decoded in tiles counted from the Unix epoch, each with a margin, so that any block gives the same result.
_TILE_S, _MARGIN_S, _CELL_S = 3600, 6000, 60
_LONGEST_MINUTES = 300
_LEAST_CYCLES = 8
# The spread of the logarithm of a spell's length about each one seen, and the likelihood of any other length.
_LENGTH_SPREAD, _ODD_LENGTH_LIKELIHOOD = 0.12, 0.006


@exact_kernel
def best_cycles(evidence: Doubles, switches: Doubles, lengths: Doubles) -> Bools:
    """The likeliest on and off for each cell, under a semi-Markov model.

    `evidence` is each cell's log odds of on. `switches` and `lengths` have a row for off and one for on: the score of
    switching to that state at each cell, and of staying in it for so many cells. A spell that the window cuts short
    scores as the likeliest spell that is at least so long.
    """
    cells = len(evidence)
    totals, cut = np.zeros(cells + 1), lengths.copy()
    for cell in range(cells):
        totals[cell + 1] = totals[cell] + evidence[cell]
    for length in range(lengths.shape[1] - 2, -1, -1):
        for state in range(2):
            cut[state, length] = max(cut[state, length], cut[state, length + 1])
    best, began = np.zeros((2, cells + 1)), np.zeros((2, cells + 1), np.int64)
    for end in range(1, cells + 1):
        for state in range(2):
            top = cut[state, end] + state * totals[end]
            stays = cut[state] if end == cells else lengths[state]
            for first in range(1, end):
                score = best[1 - state, first] + switches[state, first] + stays[end - first]
                score += state * (totals[end] - totals[first])
                if score > top:
                    top, began[state, end] = score, first
            best[state, end] = top
    is_on, end, state = np.zeros(cells, np.bool_), cells, int(best[1, cells] > best[0, cells])
    while end > 0:
        is_on[began[state, end] : end] = state == 1
        end, state = began[state, end], 1 - state
    return is_on


def _length_scores(minutes: Doubles) -> Floats:
    """Log odds of a spell of each whole number of minutes against the likeliest, from some spells that were seen."""
    apart = np.log(np.arange(_LONGEST_MINUTES + 1).clip(1))[:, None] - np.log(minutes)
    density = np.exp(-0.5 * (apart / _LENGTH_SPREAD) ** 2).sum(axis=1)
    floor = _ODD_LENGTH_LIKELIHOOD * np.minimum(np.arange(_LONGEST_MINUTES + 1) / 8 + 0.01, 1) ** 2
    return np.asarray(np.log(density / density.max() + floor), np.float32)


@dataclass(frozen=True, kw_only=True)
class RhythmDecoder(Decoder):
    """A semi-Markov model of a compressor that draws `watts`. `lengths` scores spells off and on, by the minute.

    The other settings weigh the evidence, in log odds. Neighbouring minutes say much the same, so each counts for
    little beside a step of the profile's watts, give or take `step_spread` in the logarithm. `on_bias` is positive,
    because a busy mains hides a running compressor more often than it imitates one. Live rows are on from `threshold`.
    """

    name: ClassVar[str] = "rhythm"
    profile: Profile = Profile()  # noqa: RUF009
    watts: float
    lengths: Floats
    minute_weight: float = 0.1
    length_weight: float = 1.3
    step_gain: float = 3.0
    step_spread: float = 0.2
    switch_cost: float = 1.0
    on_bias: float = 0.35
    threshold: int = 450

    def __post_init__(self) -> None:
        is_table = self.lengths.shape == (2, _LONGEST_MINUTES + 1) and np.isfinite(self.lengths).all()
        if not is_table or not self.step_spread:
            raise ValueError("a rhythm is out of range")

    @classmethod
    def learn(cls, appliance: int, samples: Sequence[Probabilities], profile: Profile) -> Self | None:
        """From the spells on and off that the trees are sure of. None if there are too few."""
        spells: tuple[list[Doubles], list[Doubles]] = [], []
        watts = []
        for sample in samples:
            probability, rows = sample.on_where_read[appliance], sample.mains.rows(180)
            is_on = windows.opening(windows.closing(probability, rows), rows) > 500
            for state, sureness in enumerate((1000 - probability, probability)):
                runs = find_runs(is_on == state)[1:-1]
                is_sure = np.array([sureness[first:end].mean() > 780 for first, end in runs], bool)
                spells[state].append(np.diff(runs[is_sure]).ravel() * sample.mains.period_s / 60)
            pulses = sample.pulses(is_compressor=True)
            is_own = (nearness(pulses.watts, profile.watts, 0.1) > 0.5) & (pulses.means(probability) > 800)
            watts.append(pulses.means(sample.watts[appliance])[is_own])
        off, on, drawn = (np.concatenate(pieces) for pieces in (*spells, watts))
        if min(len(off), len(on), len(drawn)) < _LEAST_CYCLES:
            return None
        return cls(
            profile=replace(profile, has_rhythm=True),
            watts=min((float(np.quantile(drawn, 0.35)) + profile.watts) / 2, LARGE_LOAD_WATTS),
            lengths=np.array([_length_scores(off), _length_scores(on)]),
        )

    @property
    def reach_s(self) -> int:
        # Cells are whole rows, which may be up to five minutes long.
        return _TILE_S + _MARGIN_S + 1200

    def decode(self, appliance: int, probabilities: Probabilities) -> Decision:
        """A switch lands on the step in its cell that is most like the compressor's."""
        mains = probabilities.mains
        size, length = mains.rows(_CELL_S), len(mains.watts)
        cell_s, lead = size * mains.period_s, mains.first_row % size

        def in_cells(values: Doubles) -> Doubles:
            return np.pad(values, (lead, -(lead + length) % size)).reshape(-1, size)

        # Whole numbers, so that the order of the sum does not matter.
        odds = np.rint((LOG_ODDS[probabilities.on[appliance]] + self.on_bias) * 64) * mains.has_reading
        evidence = in_cells(odds).sum(axis=1) * (self.minute_weight * mains.period_s / 60 / 64)
        steps = (-mains.steps.sizes, mains.steps.sizes)
        fits = np.array([in_cells(nearness(sizes, self.profile.watts, self.step_spread)) for sizes in steps])
        switches = self.step_gain * fits.max(axis=2) - self.switch_cost
        tile, margin, first_cell = _TILE_S // cell_s, _MARGIN_S // cell_s, mains.first_row // size
        minutes = np.minimum(np.arange(tile + 2 * margin + 1) * cell_s // 60, _LONGEST_MINUTES)
        lengths = self.length_weight * np.ascontiguousarray(self.lengths[:, minutes], np.float64)
        is_on = np.zeros(len(evidence), bool)
        for start in range(-(first_cell % tile), len(evidence), tile):
            seen, first = slice(max(start - margin, 0), start + tile + margin), max(start, 0)
            decoded = best_cycles(evidence[seen], switches[:, seen].copy(), lengths)
            is_on[first : start + tile] = decoded[first - seen.start : start + tile - seen.start]
        changed = np.flatnonzero(np.diff(is_on, prepend=False))
        flips = np.zeros(len(is_on) * size, bool)
        flips[changed * size + fits[is_on[changed].astype(int), changed].argmax(axis=1)] = True
        sure = np.logical_xor.accumulate(flips)[lead : lead + length] * np.int32(1000)
        return self.decode_rows(sure, probabilities.watts[appliance])

    def decode_rows(self, probability: Int32s, watts: Int32s) -> Decision:
        is_on = (probability >= self.threshold) & (self.profile.belief > 0)
        return Decision(is_on, probability, np.full_like(watts, self.watts))
