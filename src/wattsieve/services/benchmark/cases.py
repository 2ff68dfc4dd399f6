"""A spec's homes, read and paired up: what each method learns from, and the truth that it is scored against."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.progress import track
from wattsieve.core.recording import DAY_S, USE_CHANNELS, Recording, is_input
from wattsieve.readings.own_outputs import require_measured
from wattsieve.services.benchmark.entries import require_known
from wattsieve.services.benchmark.methods.running import Task
from wattsieve.services.benchmark.public_homes import public_name
from wattsieve.services.benchmark.spec import WITHIN, Home, Span, Spec

# Two homes whose mains agree in this many rows at the same times are one home.
_ROWS_OF_A_COPY = 100


@dataclass(frozen=True)
class Case:
    """One home at one period."""

    home: Home
    task: Task
    truth: Recording


class Cases:
    """Reads each span once. `notes` gathers what reading assumed or left out."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.notes: list[str] = []
        self._read: dict[tuple[str, Span, int | None], Recording] = {}

    def of(self, homes: Sequence[Home], needs_training: bool) -> list[Case]:
        """The cases in which `homes` are scored."""
        jobs = [(home, period_s) for home in homes for period_s in home.periods]
        cases = [self._case(*job, needs_training) for job in track(jobs, "Reading homes", len(jobs))]
        if len(homes) == sum(home.test is not None for home in self.spec.homes):
            found = list(dict.fromkeys(name for one in self._read.values() for name in one.appliances))
            for name in (*self.spec.on_watts, *(name for home in homes for name in home.appliances)):
                if name not in found:
                    raise InputError("appliance_in_no_home", self.spec.source, name=name, known=", ".join(found))
        return cases

    def _recording(self, home: Home, span: Span, period_s: int | None) -> Recording:
        if (key := (home.name, span, period_s)) not in self._read:
            try:
                recording = require_measured(home.read(span, period_s))
            except InputError as error:
                raise InputError("benchmark_home_unreadable", home.place, error=_in_keys(error.message)) from error
            if np.isnan(recording.consumption).all():
                raise InputError("benchmark_span_empty", home.place)
            metered = [
                name
                for name in recording.appliances
                if name not in recording.switches and not np.isnan(recording.labels(name)).all()
            ]
            for name in home.appliances if home.must_have else ():
                require_known(name, metered, home.place, "submeter with readings")
            notes = [*recording.notes, *_shortfall(recording, span)]
            self.notes += [f"{home.name}: {_in_keys(note)}" for note in notes]
            self._read[key] = recording.only({*filter(is_input, recording.channels), *metered})
        return self._read[key]

    def _teachers(self, home: Home, period_s: int | None, truth: Recording) -> Iterator[Recording]:
        if self.spec.protocol == WITHIN:
            if home.train is None:
                raise InputError("no_training_span", home.place)
            yield self._recording(home, home.train, period_s)
            return
        for other in self.spec.homes:
            if other.train is not None and not _is_same_home(home, other):
                recording = self._recording(other, other.train, period_s)
                if _is_copy(recording, truth):
                    raise InputError("homes_are_copies", self.spec.source, first=home.name, second=other.name)
                yield recording

    def _case(self, home: Home, period_s: int | None, needs_training: bool) -> Case:
        truth = self._recording(home, home.test or (), period_s)
        names, train = [name for name in home.appliances or truth.appliances if name in truth.channels], []
        if not names:
            raise InputError("benchmark_without_submeters", home.place)
        if needs_training:
            train = [one for one in self._teachers(home, period_s, truth) if {*names} & one.channels.keys()]
            if not train:
                raise InputError("nothing_to_learn_from", home.place, names=", ".join(names))
            if unlearnt := [name for name in names if not any(name in one.channels for one in train)]:
                self.notes.append(Message("appliances_not_scored", home.name, names=", ".join(unlearnt)))
                names = [name for name in names if name not in unlearnt]
            if len(periods := {one.period_s for one in (truth, *train)}) > 1:
                raise InputError("benchmark_periods_differ", home.place, periods=", ".join(map(str, sorted(periods))))
        # Reactive power and phases are of use only if every home has them.
        shared = [name for name in truth.channels if is_input(name) and all(name in one.channels for one in train)]
        inputs = {*shared, *USE_CHANNELS}
        task = Task(tuple(one.only({*inputs, *names}) for one in train), truth.only(inputs), tuple(names))
        return Case(home, task, truth.with_channels({name: truth.channels[name] for name in names}))


def _in_keys(said: str) -> str:
    """A reader's error or note, with options as a spec has them."""
    if not isinstance(said, Message):
        return said

    def key(option: str) -> str:
        return f"the span's {option}" if option in ("start", "end") else f"'{option}'"

    text = f"{said.worded('cause', key)} {said.worded('remedy', key)}".strip()
    return f"{said.source}: {text}" if said.source else text


def _shortfall(recording: Recording, span: Span) -> Iterator[Message]:
    """A note if the readings start late or end early by a day or more, as those of a part of a data set do."""
    seconds = recording.seconds[~np.isnan(recording.consumption)]
    if span and max(seconds[0] - span[0].timestamp(), span[1].timestamp() - seconds[-1]) >= DAY_S:
        times = (*span, *(datetime.fromtimestamp(int(second), UTC) for second in seconds[[0, -1]]))
        start, end, first, last = (f"{time:%Y-%m-%d %H:%M}" for time in times)
        yield Message("span_partly_read", start=start, end=end, first=first, last=last)


def _is_same_home(first: Home, second: Home) -> bool:
    def files(home: Home) -> set[object]:
        return {(path.resolve(), str(home.reading.house), home.reading.mains) for path in home.paths}

    return bool(files(first) & files(second)) or (public_name(first) or 1) == (public_name(second) or 2)


def _is_copy(first: Recording, second: Recording) -> bool:
    _, rows, other_rows = np.intersect1d(first.seconds, second.seconds, assume_unique=True, return_indices=True)
    watts, others = first.mains[rows], second.mains[other_rows]
    known = ~np.isnan(watts + others)
    return bool(known.sum() >= _ROWS_OF_A_COPY and np.ptp(watts[known]) and np.allclose(watts[known], others[known]))
