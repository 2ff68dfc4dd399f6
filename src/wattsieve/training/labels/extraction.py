"""Estimate an appliance's watts from the mains, within the spans in which it is said to have run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from wattsieve.core.arrays import Doubles, Floats, Ints
from wattsieve.signal.runs import find_runs
from wattsieve.signal.steps import Steps
from wattsieve.signal.windows import rows_in

# A load under this cannot be told from the meter's noise.
VISIBLE_WATTS = 20
_SMALL_WATTS = 150
_CANDIDATES = 12
# A run this long may be a programme, whose quiet phases lie under this share of its heater's watts.
_CYCLE_S = 900
_QUIET_SHARE = 0.3
_MOST_REFERENCES = 10


@dataclass(frozen=True)
class Run:
    """One run of an appliance: its watts in each row, from row `first` of the recording on."""

    first: int
    watts: Floats

    @property
    def end(self) -> int:
        """The row after its last."""
        return self.first + len(self.watts)

    @property
    def level(self) -> float:
        """The watts at which it spends most of its energy: its heater's, if it has one."""
        return float(np.quantile(self.watts, 0.6, weights=self.watts + 1e-3, method="inverted_cdf"))


@dataclass(frozen=True)
class RunStats:
    """The median and the spread, over an appliance's runs, of the logarithm of each measure, such as its length."""

    middle: Doubles
    spread: Doubles

    @classmethod
    def of(cls, values: Doubles, least_spread: Sequence[float]) -> Self:
        """The statistics of `values`, which is runs × measures. A few runs understate the spread, so it is widened."""
        logs = np.log(np.maximum(values, 1))
        middle = np.median(logs, axis=0)
        spread = np.maximum(1.5 * np.median(np.abs(logs - middle), axis=0), least_spread)
        return cls(middle, spread * (1 + 1 / len(values)))

    def distance(self, values: Doubles) -> Doubles:
        """How far each of `values` lies from its measure's median, in spreads, with its sign."""
        return np.asarray((np.log(np.maximum(values, 1)) - self.middle) / self.spread)


def _edges_near(steps: Steps, row: float, sign: int, slack_s: float) -> tuple[Ints, Doubles, Doubles]:
    """The likeliest steps near `row`, their sizes and their scores for nearness. `row` itself is a candidate."""
    reach, own = rows_in(6 * slack_s, steps.period_s) + 1, int(np.clip(round(row), 0, len(steps.sizes) - 1))
    rows = np.arange(max(own - reach, 0), min(own + reach + 1, len(steps.sizes)))
    rows = np.append(rows[sign * steps.sizes[rows] > VISIBLE_WATTS], own)
    sizes = np.append(np.abs(steps.sizes[rows[:-1]]), VISIBLE_WATTS / 2).astype(float)
    nearness = -2 * np.log1p(((rows - row) * steps.period_s / max(slack_s, steps.period_s)) ** 2)
    best = np.argsort(-nearness - np.log(sizes), kind="stable")[:_CANDIDATES]
    return rows[best], sizes[best], nearness[best]


def _snapped(steps: Steps, span: Doubles, slack_s: float, usual: RunStats | None) -> tuple[Ints, Doubles]:
    """The rows of the rise and the fall that best fit a span, and their sizes."""
    (rises, ups, early), (falls, downs, late) = (
        _edges_near(steps, *end, slack_s) for end in zip(span, (1, -1), strict=True)
    )
    sizes = np.stack(np.meshgrid(ups, downs, indexing="ij"), axis=-1)
    scores = early[:, None] + late + np.log(sizes).sum(axis=-1) * (0.5 if usual else 1)
    if usual:
        scores -= np.log1p(usual.distance(sizes) ** 2).sum(axis=-1)
    # A brief run is one pulse, so it falls by what it rose.
    is_brief = (falls - rises[:, None]) * steps.period_s < 600
    scores -= np.where(is_brief, np.abs(np.log(ups[:, None] / downs)), 0)
    scores[falls <= rises[:, None]] = -np.inf
    rise, fall = np.unravel_index(np.argmax(scores), scores.shape)
    return np.array([rises[rise], max(falls[fall], rises[rise])]), sizes[rise, fall]


def _above_baseline(steps: Steps, rise: int, fall: int) -> Run:
    """The mains above the line from just before the rise to just after the fall."""
    first, end = max(rise - 1, 0), min(fall + 1, len(steps.watts))
    watts = steps.watts[first:end].astype(np.float32)
    before = float(steps.watts[max(rise - 2, 0) : max(rise, 1)].min())
    after = float(steps.watts[fall : fall + 2].min())
    # Where the two differ, something else switched meanwhile, and the line may pass above the mains.
    line = np.linspace(before, after, len(watts), dtype=np.float32)
    if abs(before - after) > 0.3 * (watts.max() - max(before, after)) or (watts < line - 60).mean() > 0.1:
        line[:] = min(before, after)
    return Run(first, np.maximum(watts - line, 0))


def _without_others(run: Run, level: float) -> Run:
    """Where a run stands well above the appliance's usual level, the rest is another load's."""
    watts = np.where(run.watts > 1.25 * level + 60, np.float32(level), run.watts)
    shown = find_runs(watts >= max(VISIBLE_WATTS / 2, 0.01 * level))
    return Run(run.first + int(shown[0, 0]), watts[shown[0, 0] : shown[-1, 1]])


def _slow_level(watts: Floats, level: float, period_s: int) -> Floats:
    """The level of a cycle's quiet phases, over about a quarter of an hour, carried on through its heating."""
    rows = np.arange(len(watts))
    quiet = rows[watts <= max(_QUIET_SHARE * level, watts.min())]
    filled = np.interp(rows, quiet, watts[quiet]).astype(np.float32)
    return np.asarray(ndimage.median_filter(filled, rows_in(_CYCLE_S, period_s) | 1, mode="nearest"))


def _corrected_by_others(run: Run, others: Sequence[Run], level: float, steps: Steps) -> Run:
    """A long run, corrected by what the other runs show at about that point of their cycles."""
    length, period_s = len(run.watts), steps.period_s
    if len(others) < 2 or length * period_s < _CYCLE_S:
        return run
    paced = np.array([other.watts[np.arange(length) * len(other.watts) // length] for other in others])
    envelope = np.median(ndimage.maximum_filter1d(paced, length // 8 + 1, axis=1), axis=0)
    # Programmes differ in when they heat, so a long spell at the appliance's own level stays, unless cut down to it.
    is_own = (np.abs(run.watts - level) < 0.12 * level) & (run.watts != np.float32(level))
    heats = ndimage.binary_dilation(ndimage.binary_opening(is_own, np.ones(rows_in(420, period_s), bool)))
    watts = np.where((run.watts > 1.3 * envelope + 40) & ~heats, np.median(paced, axis=0), run.watts)
    is_quiet = watts <= _QUIET_SHARE * level
    if is_quiet.mean() > 0.3:
        # Lamps and fridges that switch meanwhile shift a pump's level by as much as the pump draws.
        usual = np.median([_slow_level(other, level, period_s) for other in paced], axis=0)
        watts += is_quiet * (usual - _slow_level(watts, level, period_s))
    return Run(run.first, np.clip(watts, 0, steps.watts[run.first : run.end]).astype(np.float32))


def extract_runs(steps: Steps, spans: Doubles, slack_s: float, known: Sequence[Run] = ()) -> list[Run | None]:
    """A run for each of spans × (start, end), in rows, or None where the mains shows no load.

    Each end may be about `slack_s` out. It moves to a step of the mains, and then again to one of the size that the
    other spans agree on. Other loads are cut away by comparison with the `known` runs, or else with each other.
    """
    if not len(spans):
        return []
    usual = RunStats.of(np.array([_snapped(steps, span, slack_s, None)[1] for span in spans]), (0.1, 0.1))
    snapped = [_snapped(steps, span, slack_s, usual) for span in spans]
    runs = [_above_baseline(steps, *rows.tolist()) for rows, _ in snapped]
    level = float(np.median([run.level for run in known or runs if run.level >= VISIBLE_WATTS] or [0]))
    least = max(VISIBLE_WATTS, 0.1 * level)
    # Some lamp or compressor is always near, so a small load must show both its rise and its fall.
    visible = [
        _without_others(run, level) if run.level >= max(least, _SMALL_WATTS * (sizes.min() < VISIBLE_WATTS)) else None
        for run, (_, sizes) in zip(runs, snapped, strict=True)
    ]
    references = (known or [run for run in visible if run])[:_MOST_REFERENCES]
    return [
        run and _corrected_by_others(run, [other for other in references if other is not run], level, steps)
        for run in visible
    ]
