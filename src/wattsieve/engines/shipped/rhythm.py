"""A compressor's own rhythm, which carries it through hours when the rest of the home hides it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Floats, Ints
from wattsieve.core.kernels import exact_kernel
from wattsieve.engines.interface import State
from wattsieve.engines.shipped.readout import LOG_ODDS, Readout, nearness
from wattsieve.signal import windows
from wattsieve.signal.runs import find_runs
from wattsieve.signal.windows import rows_in

# Time is decoded in tiles counted from the Unix epoch, each with a margin, so that any block gives the same result.
_TILE_S, _MARGIN_S, _CELL_S = 3600, 6000, 60
RHYTHM_REACH_S = _TILE_S + _MARGIN_S + 600
_LONGEST_MINUTES = 300
_LEAST_CYCLES = 8
# In log odds. Neighbouring minutes say much the same, so each counts for little beside a step of the right size.
_WEIGHT_OF_A_MINUTE, _WEIGHT_OF_LENGTHS, _GAIN_OF_A_STEP, _COST_OF_A_SWITCH = 0.1, 1.3, 3.0, 1.0
# A busy mains hides a running compressor more often than it fakes one.
_LEANING_TO_ON = 0.35
_STEP_SPREAD, _LENGTH_SPREAD, _ODD_LENGTH_CHANCE = 0.2, 0.12, 0.006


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
    floor = _ODD_LENGTH_CHANCE * np.minimum(np.arange(_LONGEST_MINUTES + 1) / 8 + 0.01, 1) ** 2
    return np.asarray(np.log(density / density.max() + floor), np.float32)


@dataclass(frozen=True)
class Rhythm:
    """The `watts` that it draws, the `step` that it makes in the mains, and `_length_scores` for off and for on."""

    watts: float
    step: float
    lengths: Floats

    @classmethod
    def learn(cls, number: int, readouts: Sequence[Readout], step: float) -> Self | None:
        """From the spells that the trees are sure of, if there are enough."""
        spells: tuple[list[Doubles], list[Doubles]] = [], []
        watts = []
        for readout in readouts:
            chance, rows = readout.chances[number], rows_in(180, readout.period_s)
            is_on = windows.opening(windows.closing(chance, rows), rows) > 500
            for state, sureness in enumerate((1000 - chance, chance)):
                runs = find_runs(is_on == state)[1:-1]
                is_sure = np.array([sureness[first:end].mean() > 780 for first, end in runs], bool)
                spells[state].append(np.diff(runs[is_sure]).ravel() * readout.period_s / 60)
            pulses = readout.small
            is_own = (nearness(pulses.watts, step, 0.1) > 0.5) & (pulses.means(chance) > 800)
            watts.append(pulses.means(readout.watts[number])[is_own])
        off, on, drawn = (np.concatenate(pieces) for pieces in (*spells, watts))
        if min(len(off), len(on), len(drawn)) < _LEAST_CYCLES:
            return None
        return cls(
            (float(np.quantile(drawn, 0.35)) + step) / 2, step, np.array([_length_scores(off), _length_scores(on)])
        )

    def decode(self, number: int, readout: Readout) -> Bools:
        """Whether it is on in each row. A switch lands on the step in its cell that is most like the compressor's."""
        size, length = rows_in(_CELL_S, readout.period_s), len(readout.steps)
        cell_s, lead = size * readout.period_s, readout.first_row % size

        def in_cells(values: Doubles) -> Doubles:
            return np.pad(values, (lead, -(lead + length) % size)).reshape(-1, size)

        # Whole numbers, so that the order of the sum does not matter.
        odds = in_cells(np.rint((LOG_ODDS[readout.chances[number]] + _LEANING_TO_ON) * 64) * readout.has_reading).sum(
            axis=1
        )
        evidence = odds * (_WEIGHT_OF_A_MINUTE * readout.period_s / 60 / 64)
        fits = np.array([in_cells(nearness(sign * readout.steps, self.step, _STEP_SPREAD)) for sign in (-1, 1)])
        switches = _GAIN_OF_A_STEP * fits.max(axis=2) - _COST_OF_A_SWITCH
        tile, margin, first_cell = _TILE_S // cell_s, _MARGIN_S // cell_s, readout.first_row // size
        minutes = np.minimum(np.arange(tile + 2 * margin + 1) * cell_s // 60, _LONGEST_MINUTES)
        lengths = _WEIGHT_OF_LENGTHS * np.ascontiguousarray(self.lengths[:, minutes], np.float64)
        is_on = np.zeros(len(evidence), bool)
        for start in range(-(first_cell % tile), len(evidence), tile):
            seen, first = slice(max(start - margin, 0), start + tile + margin), max(start, 0)
            decoded = best_cycles(evidence[seen], switches[:, seen].copy(), lengths)
            is_on[first : start + tile] = decoded[first - seen.start : start + tile - seen.start]
        changed: Ints = np.flatnonzero(np.diff(is_on, prepend=False))
        flips = np.zeros(len(is_on) * size, bool)
        flips[changed * size + fits[is_on[changed].astype(int), changed].argmax(axis=1)] = True
        return np.logical_xor.accumulate(flips)[lead : lead + length]

    @classmethod
    def from_state(cls, state: State) -> Self:
        rhythm = cls(float(state["watts"]), float(state["step"]), np.asarray(state["lengths"], np.float32))
        is_finite = np.isfinite([rhythm.watts, rhythm.step, rhythm.lengths.sum()]).all()
        if rhythm.lengths.shape != (2, _LONGEST_MINUTES + 1) or not is_finite or min(rhythm.watts, rhythm.step) <= 0:
            raise ValueError("a rhythm is out of range")
        return rhythm
