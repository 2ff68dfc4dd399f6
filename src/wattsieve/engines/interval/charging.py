"""Fit the model of charging sessions to one home, and read each row with it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import ndimage, special

from wattsieve.core.arrays import Bools, Doubles, Floats, Int32s, Ints
from wattsieve.core.clock import HOUR_S
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.interval import sessions
from wattsieve.engines.interval.sessions import BINS, BRIEF, FULL, MOVES, OFF, STARTING, STOPPING, bins_of
from wattsieve.engines.interval.timeline import SLOTS, Timeline, per_mille
from wattsieve.signal import windows

TIMES = 12
# The watts that are tried, 4% apart, on the days that seem to have most charging. The best is then refined.
_LEVELS, _REFINEMENTS = np.geomspace(1200, 12_500, 60).astype(int), np.linspace(0.96, 1.04, 9)
_TRIAL_ROWS, _LEAST_TRIAL_DAYS = 1500, 28
# Before the readings are seen: a session of 150 minutes every other day.
_USUAL_MINUTES, _USUAL_STARTS = 150, 20_000
# A session that is counted as background hides all those like it, so a doubtful row counts very little.
_WARINESS = 8


@dataclass(frozen=True)
class Rows:
    """Rows' `watts` and `times` of day. The charger `is_off` in each day's lowest, so no row depends on far days."""

    watts: Int32s
    times: Ints
    is_off: Bools
    period_s: int

    @classmethod
    def of(cls, time: Timeline, watts: Int32s) -> Self:
        days, length = time.block.seconds // DAY_S, len(watts)
        firsts, is_off = np.flatnonzero(np.diff(days, prepend=days[0] - 1)), np.zeros(length, bool)
        is_off[np.minimum.reduceat(watts * np.int64(length) + np.arange(length), firsts) % length] = True
        return cls(watts, time.slots * TIMES // SLOTS, is_off, time.block.period_s)

    def only(self, kept: Bools) -> Self:
        return replace(self, watts=self.watts[kept], times=self.times[kept], is_off=self.is_off[kept])


@dataclass(frozen=True)
class Charger:
    """A charger of `watts` whose sessions last `minutes` on average, and the home's background.

    `starts` are the sessions in a million hours at each of the `TIMES` of day. In tenths of a row, `steps` count the
    background's moves from bin to bin, and `usual` its bins at each time of day.
    """

    watts: int
    minutes: int
    starts: Int32s
    steps: Int32s
    usual: Int32s

    def tables(self) -> dict[str, Int32s]:
        """Its fields, as a home's tables."""
        return {f"charger_{one.name}_table": np.ravel(getattr(self, one.name)) for one in fields(self)}

    @classmethod
    def from_tables(cls, home: Mapping[str, Int32s]) -> Self:
        """The inverse of `tables`. Raises ValueError if one is of the wrong size."""
        watts, minutes, starts, steps, usual = (home[f"charger_{one.name}_table"].clip(0) for one in fields(cls))
        counts = starts.reshape(TIMES), steps.reshape(BINS, BINS), usual.reshape(TIMES, BINS)
        return cls(max(watts.item(), 1), minutes.item(), *counts)

    @cached_property
    def below(self) -> Doubles:
        """The background's distribution, as `sessions.move_weights` takes it."""
        usual = ndimage.gaussian_filter(self.usual / 10, (0.5, 1.5), mode=("wrap", "nearest"))
        overall = usual.sum(axis=0) + 0.05
        overall /= overall.sum()
        # A bin with few rows behind it stays about where it is, or goes wherever the background usually is.
        near = ndimage.gaussian_filter1d(np.eye(BINS), 2, mode="nearest")
        one = ndimage.gaussian_filter(self.steps / 10, 1) + near + overall + 1e-3
        one /= one.sum(axis=1, keepdims=True)
        # The last row already says something of the time of day, so that counts half.
        lean = np.sqrt((usual + 2) / (usual.sum(axis=1, keepdims=True) * overall + 2))
        below = np.zeros((3, TIMES, BINS, BINS + 1))
        np.cumsum(np.array([one, one @ one, one @ one @ one])[:, None] * lean[:, None], axis=-1, out=below[..., 1:])
        return np.asarray(below / below[..., -1:])

    def chances(self, period_s: int) -> Doubles:
        """Times of day × `MOVES`: the chance of each move from its state."""
        start, rows = np.clip(self.starts / 1e6 * period_s / HOUR_S, 1e-6, 0.5), max(self.minutes * 60 / period_s, 1)
        # Lengths follow a gamma distribution of shape 2, and a session starts about half-way through a row.
        in_one, in_two = special.gammainc(2, 2 * np.array([0.55, 1.5]) / rows)
        stop = 1 / max(rows - 0.5, 1.3)
        chances = np.tile([0, 0, in_one, in_two - in_one, 1, 1 - in_two, 1 - stop, stop, 1], (TIMES, 1))
        chances[:, 0], chances[:, 1] = 1 - start, start
        return chances

    def moves(self, rows: Rows) -> tuple[dict[tuple[int, int], Doubles], Doubles, Doubles]:
        """For each row: the chance of each move into it, and the log of its density with the charger and without."""
        chances = self.chances(rows.period_s)
        weights = sessions.move_weights(rows.watts, rows.times, self.watts, self.below, chances)
        states, densities = sessions.forward(weights, rows.is_off)
        moves = sessions.backward(weights, rows.is_off, states, densities)
        without = np.log(weights[:, 0] / chances[rows.times, 0])
        return dict(zip(MOVES, moves.T, strict=True)), np.log(densities), without

    def fits(self, rows: Rows, levels: Ints, lean: Doubles) -> Doubles:
        """The log-likelihood if it drew each of `levels`. The chance that a row is full is multiplied by its `lean`."""
        chances, fits = self.chances(rows.period_s), []
        for level in levels:
            weights = sessions.move_weights(rows.watts, rows.times, int(level), self.below, chances)
            weights[:, sessions.INTO_FULL] *= lean[:, None]
            fits.append(np.log(sessions.forward(weights, rows.is_off)[1]).sum())
        return np.array(fits)


def _background(rows: Rows, level: int, off: Doubles, full: Doubles) -> tuple[Int32s, Int32s]:
    """A charger's `steps` and `usual`, from the chances that it stays `off` and stays `full` into each row."""
    steps, usual = np.zeros(BINS * BINS), np.zeros(TIMES * BINS)
    for bins, weights in ((bins_of(rows.watts), off), (bins_of(rows.watts - level), full)):
        steps += np.bincount(bins[:-1] * BINS + bins[1:], weights[1:], BINS * BINS)
        usual += np.bincount(rows.times * BINS + bins, weights, TIMES * BINS)
    return windows.to_whole(10 * steps).reshape(BINS, BINS), windows.to_whole(10 * usual).reshape(TIMES, BINS)


def describe_charging(home: Recording, share: Floats) -> dict[str, Int32s | float]:
    """Tables of the charger that best explains the home, from a first guess at its `share` of each row.

    Beside them are figures of how well it does so, for every home has a best one.
    """
    time, is_known, hours = Timeline(home), ~np.isnan(home.consumption), home.period_s / HOUR_S
    rows, guess = Rows.of(time, time.filled(home.consumption)).only(is_known), share[is_known].astype(float)
    off = (1 - np.maximum(guess, np.roll(guess, 1))) ** _WARINESS
    charger = Charger(1, _USUAL_MINUTES, np.full(TIMES, _USUAL_STARTS), *_background(rows, 0, off, 0 * off))

    days = np.cumsum(rows.is_off.astype(np.int64))
    busiest = np.argsort(-np.bincount(days, guess**2 * rows.watts), kind="stable")
    is_tried = np.isin(days, busiest[: max(_TRIAL_ROWS * home.period_s // DAY_S, _LEAST_TRIAL_DAYS)])
    # Any steady load fits the model. The guess steers it from heaters to the car.
    trial, lean = rows.only(is_tried), (guess[is_tried] + 0.2) ** hours
    fits = charger.fits(trial, _LEVELS, lean)
    charger = replace(charger, watts=int(_LEVELS[fits.argmax()]))

    moves = charger.moves(rows)[0]
    starts, full = moves[OFF, STARTING], moves[STARTING, FULL] + moves[FULL, FULL]
    charging = full + (starts + moves[FULL, STOPPING] + moves[STARTING, BRIEF]) / 2
    by_time = ndimage.gaussian_filter1d(np.bincount(rows.times, starts, TIMES), 0.6, mode="wrap") + 0.5
    charger = Charger(
        charger.watts,
        int((60 * hours * charging.sum() + 3 * _USUAL_MINUTES) / (starts.sum() + 3)),
        windows.to_whole(1e6 * by_time / (hours * np.bincount(rows.times, None, TIMES) + 25)),
        *_background(rows, charger.watts, moves[OFF, OFF] ** 3 * np.sqrt(off), moves[FULL, FULL]),
    )
    levels = (charger.watts * _REFINEMENTS).astype(int)
    charger = replace(charger, watts=int(levels[charger.fits(trial, levels, lean).argmax()]))

    apart = np.abs(np.arange(len(fits)) - fits.argmax())
    figures = {
        "watts": charger.watts,
        "minutes": charger.minutes,
        "lead": 10 * (fits.max() - fits[apart > 3].max()),
        "sharpness": 10 * (fits.max() - fits[apart == 3].mean()),
        "height": 10 * (fits.max() - np.median(fits)),
        "timing": 1000 * charger.starts.max() / (charger.starts.sum() + 1),
    } | _evidence(rows, charger, guess, days)
    return {f"charger_{name}": float(value) for name, value in figures.items()} | charger.tables()


def _evidence(rows: Rows, charger: Charger, guess: Doubles, days: Ints) -> dict[str, float]:
    moves, with_it, without = charger.moves(rows)
    starts, full = moves[OFF, STARTING], moves[STARTING, FULL] + moves[FULL, FULL]
    gain, count, filled = (with_it - without).sum(), starts.sum() + 1, full.sum() + 1
    daily = np.bincount(days, full)
    return {
        "gain_a_day": 100 * gain / len(daily),
        "gain_a_session": 100 * gain / count,
        "sessions_a_day": 1000 * count / len(daily),
        "share": 1000 * filled * charger.watts / (rows.watts.sum() + charger.watts),
        "sureness": 1000 * np.square(full).sum() / filled,
        "agreement": 1000 * (full * guess).sum() / filled,
        "days_used": 1000 * (daily > 0.5).mean(),
        "daily_spread": 1000 * daily.std() / (daily.mean() + 0.01),
    }


def charging_features(time: Timeline, watts: Int32s, charger: Charger) -> dict[str, Int32s]:
    """What the model makes of each row: the charger's watts and the chances of its states."""
    rows, level = Rows.of(time, watts), charger.watts
    moves, with_it, without = charger.moves(rows)
    over = {away: watts - windows.shifted(watts, away) for away in (-2, -1, 1, 2)}
    following = {state: np.r_[moves[STARTING, state][1:], 0] for state in (FULL, OFF, BRIEF)}
    full = moves[STARTING, FULL] + moves[FULL, FULL]
    # In a partly filled row, the background lies between those of the rows on each side in which it is known.
    partial = (
        (following[FULL] + moves[FULL, STOPPING], (over[-1] + over[1] + level) / 2),
        (following[OFF], (over[-1] + over[1]) / 2),
        (following[BRIEF], (2 * over[-1] + over[2]) / 3),
        (moves[STARTING, BRIEF], (2 * over[1] + over[-2]) / 3),
    )
    own = np.minimum(full * level + sum(chance * one.clip(0, level) for chance, one in partial), watts)
    on, most = (full + sum(chance for chance, _ in partial)).clip(1e-6, 1 - 1e-6), np.minimum(watts, level)
    filled, gain = per_mille(own, level), windows.to_whole(100 * (with_it - without))
    return {
        "share": per_mille(own, watts),
        "of_most": per_mille(own, most),
        "if_on": per_mille(own / on, most),
        "odds": windows.to_whole(100 * special.logit(on)),
        "full": windows.to_whole(1000 * full),
        "edge": windows.to_whole(1000 * partial[0][0]),
        "before": windows.shifted(filled, -1),
        "after": windows.shifted(filled, 1),
        "most_near": windows.highest(filled, time.rows(2), time.rows(2)),
        "around": (around := time.around(filled, 4)),
        "elsewhere": 4 * time.around(filled, 16) - around,
        "week": time.around(filled, 168),
        "same_time": time.same_time(filled, 4)[5],
        "gain": time.around(gain, 4),
        "surprise": windows.to_whole(-100 * without),
        "level_ratio": per_mille(level, watts),
        "start_ratio": per_mille(1000 * charger.starts[rows.times], 1000 * charger.starts.mean()),
    }
