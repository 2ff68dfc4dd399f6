"""Labels for a whole recording, inferred from a few marked runs or from an on/off sensor."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wattsieve.appliances.catalogue import kind_of
from wattsieve.core.arrays import Bools, Doubles, Floats, Int32s, Ints
from wattsieve.core.recording import Recording
from wattsieve.signal.constant_loads import runs_at
from wattsieve.signal.runs import find_runs, rows_in_runs
from wattsieve.signal.steps import Steps
from wattsieve.signal.windows import rows_in
from wattsieve.training.labels.extraction import VISIBLE_WATTS, Run, RunStats, extract_runs
from wattsieve.training.labels.intervals import Interval

# Least spreads of a run's level, length and energy. Averaging blurs the level of a run of a few rows.
_LEAST_SPREADS = (0.04, 0.35, 0.35)
_BLURRED_ROWS = 5
_MOST_SPREADS = 2.2
# About how far a person's mark and a sensor's report are from the switch. Six times as far is still searched.
_MARK_SLACK_S, _SENSOR_SLACK_S = 100, 10
# scripts/tune_marks.py chooses these two. A model's column is another machine if at least this share of the marked runs
# fit beside it.
LEAST_APART = 0.5
# A run of fewer rows is brief.
LEAST_TELLING_ROWS = 10


def _measures(runs: Sequence[Run]) -> Doubles:
    return np.array([[run.level, len(run.watts), run.watts.sum()] for run in runs], float).reshape(-1, 3)


def _spans(runs: Sequence[Run]) -> Ints:
    return np.array([[run.first, run.end] for run in runs], np.int64).reshape(-1, 2)


@dataclass(frozen=True)
class MarkedRuns:
    """One appliance's marked runs, and the steps of the mains from which they were extracted."""

    steps: Steps
    runs: Sequence[Run]

    @property
    def level(self) -> float:
        """The median run's working watts."""
        return float(np.median([run.level for run in self.runs]))

    @property
    def usual_rows(self) -> int:
        """The median run's length."""
        return int(np.median([len(run.watts) for run in self.runs]))

    @property
    def is_brief(self) -> bool:
        """Whether its runs are too short for their watts to tell them from other loads' pulses."""
        return self.usual_rows < LEAST_TELLING_ROWS

    @property
    def is_one_pulse(self) -> bool:
        """Whether it just switches on and off, with no phases."""
        shares = [float((run.watts > 0.6 * self.level).mean()) for run in self.runs]
        return self.usual_rows <= 2 * _BLURRED_ROWS or float(np.median(shares)) > 0.7

    def spans_in(self, estimate: Floats) -> Ints:
        """The (first, end) rows of each run in a model's estimate of this appliance's watts."""
        pause = 0 if self.is_one_pulse else self.usual_rows // 5
        return find_runs(estimate >= max(VISIBLE_WATTS, 0.01 * self.level), longest_pause=pause)

    def lookalikes(self) -> Ints:
        """The (first, end) rows where the mains steps by this appliance's level, for about as long as it does."""
        spans = runs_at(self.steps, self.level)
        longest = np.median([np.diff(find_runs(run.watts > 0.6 * run.level)).max(initial=1) for run in self.runs])
        lengths = spans[:, 1] - spans[:, 0]
        return np.asarray(spans[(lengths > longest / 3) & (lengths < longest * 3 + 1)])

    def resembling(self, spans: Ints) -> list[tuple[float, Run]]:
        """The runs in `spans` that are like the marked ones in level, length and energy, each with its distance."""
        least = (0.15, *_LEAST_SPREADS[1:]) if self.usual_rows <= _BLURRED_ROWS else _LEAST_SPREADS
        usual = RunStats.of(_measures(self.runs), least)
        slack_s = self.steps.period_s if self.is_one_pulse else _MARK_SLACK_S
        runs = [run for run in extract_runs(self.steps, spans.astype(float), slack_s, self.runs) if run]
        distances = np.abs(usual.distance(_measures(runs)))
        return [(float(far.sum()), run) for far, run in zip(distances, runs, strict=True) if far.max() < _MOST_SPREADS]


def mark_runs(home: Recording, intervals: Sequence[Interval]) -> tuple[dict[str, MarkedRuns], list[Interval]]:
    """Each appliance's runs, extracted from the mains, and the intervals in which the mains shows nothing."""
    steps, marks, unseen = Steps.of(home.splittable().mains, home.period_s), {}, []
    for name in dict.fromkeys(interval.appliance for interval in intervals):
        # A row that is there twice must not vouch for itself.
        own = list({(one.start_s, one.end_s): one for one in intervals if one.appliance == name}.values())
        times = np.array([[one.start_s, one.end_s] for one in own])
        rows = home.row_at(times)
        spans = rows + np.minimum((times - home.time_of(rows)) / home.period_s, 1)
        least = kind_of(name).least_marked_watts * min(60 / home.period_s, 1)
        runs = [run if run and run.level >= least else None for run in extract_runs(steps, spans, _MARK_SLACK_S)]
        unseen += [interval for interval, run in zip(own, runs, strict=True) if not run]
        if any(runs):
            marks[name] = MarkedRuns(steps, [run for run in runs if run])
    return marks, unseen


def switch_watts(steps: Steps, is_on: Floats) -> Floats:
    """Watts from an on/off sensor, which is NaN where unknown. A run that the mains does not show is unknown too."""
    spans = find_runs(is_on > 0)
    runs = extract_runs(steps, spans.astype(float), _SENSOR_SLACK_S)
    hidden = rows_in_runs(spans[np.array([not run for run in runs], bool)], len(is_on))
    watts = np.where(hidden | np.isnan(is_on), np.float32(np.nan), np.float32(0))
    for run in filter(None, runs):
        watts[run.first : run.end] = run.watts
    return watts


class _Allocation:
    """The mains above its floor, shared out among runs. `left` is what no run has taken yet."""

    def __init__(self, excess: Int32s | Floats, names: Iterable[str]) -> None:
        self.left = excess.astype(np.float32)
        self.watts = {name: np.zeros_like(self.left) for name in names}
        self.runs: dict[str, list[Run]] = {name: [] for name in self.watts}

    def has_room(self, first: int, watts: Floats) -> bool:
        return bool(np.minimum(self.left[first : first + len(watts)], watts).sum() > 0.7 * watts.sum())

    def set_aside(self, watts: Floats, marks: Iterable[MarkedRuns]) -> None:
        """Keep another machine's `watts` from every run, unless the marked runs need them: it may be misnamed."""
        without = _Allocation(np.fmax(self.left - watts, 0), ())
        if all(np.mean([without.has_room(run.first, run.watts) for run in one.runs]) >= LEAST_APART for one in marks):
            self.left = without.left

    def give(self, name: str, run: Run) -> None:
        rows = slice(run.first, run.end)
        watts = np.maximum(self.watts[name][rows], run.watts)
        self.left[rows] = np.maximum(self.left[rows] - (watts - self.watts[name][rows]), 0)
        self.watts[name][rows] = watts
        self.runs[name].append(run)


def _uncertain_rows(spans: Ints, suspected: Floats, margin: int, allocation: _Allocation) -> Bools:
    """The rows in and around those `spans` where the mains still has room for the `suspected` watts."""
    has_room = [allocation.has_room(first, suspected[first:end]) for first, end in spans]
    return rows_in_runs(spans[np.array(has_room, bool)] + np.array([-margin, margin]), len(suspected))


def infer_labels(marks: Mapping[str, MarkedRuns], estimates: Mapping[str, Floats]) -> dict[str, Floats]:
    """Watts for each marked appliance, from its marks and a model's `estimates`, which may lack it.

    An estimated run that resembles the marked ones is labelled too, and any other is unknown, as is
    whatever steps like the appliance. Where two appliances claim the same watts, the closer match wins. The
    remaining rows are taken for off. The `estimates` of unmarked appliances keep their runs from being labelled.
    """
    steps = next(iter(marks.values())).steps
    allocation, nothing = _Allocation(steps.excess, marks), np.zeros(len(steps.watts), np.float32)
    estimated = {name: marked.spans_in(estimates.get(name, nothing)) for name, marked in marks.items()}
    similar = {name: marked.lookalikes() for name, marked in marks.items()}
    for name in sorted(estimates.keys() - marks.keys()):
        allocation.set_aside(estimates[name], marks.values())
    claims = []
    for name, marked in marks.items():
        for run in marked.runs:
            allocation.give(name, run)
        spans = similar[name] if marked.is_one_pulse and name not in estimates else estimated[name]
        claims += [(distance, name, run) for distance, run in marked.resembling(spans)]
    for _, name, run in sorted(claims, key=lambda claim: claim[0]):
        if not allocation.watts[name][run.first + 1 : run.end - 1].any() and allocation.has_room(run.first, run.watts):
            allocation.give(name, run)

    labels = {}
    for name, marked in marks.items():
        margin = rows_in(60, steps.period_s) if marked.is_one_pulse else marked.usual_rows // 2
        uncertain = _uncertain_rows(estimated[name], estimates.get(name, nothing), 1, allocation)
        # An oven looks like a washer's heater. If a model can find the programmes, label such lookalikes as off.
        if marked.is_one_pulse or name not in estimates:
            uncertain |= _uncertain_rows(similar[name], nothing + np.float32(marked.level), margin, allocation)
        is_known = rows_in_runs(_spans(allocation.runs[name]) + np.array([-2, 2]), len(nothing))
        labels[name] = np.where(uncertain & ~is_known, np.float32(np.nan), allocation.watts[name])
    return labels
