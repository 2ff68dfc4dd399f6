"""A trained model, and the one function that splits a home's readings with it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self, Unpack

import numpy as np
import pandas as pd

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.engines.interface import Engine
from wattsieve.engines.periods import INTERVALS
from wattsieve.models import model_file
from wattsieve.models.adaptation import adapt_route, owned_columns
from wattsieve.models.checks import Check
from wattsieve.models.mixed_split import MixedSplit, slower
from wattsieve.models.naming import Names, read_names, renamed_route
from wattsieve.models.overview import overview, plot_route
from wattsieve.models.route import Route
from wattsieve.models.split import Split
from wattsieve.readings.keywords import Listed, Options, read_options, takes_options, with_commas
from wattsieve.readings.sources import FilePath, Source, read_recording
from wattsieve.solar.net_meter import with_solar
from wattsieve.solar.sun import Place

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Model:
    """What `train` and `adapt` return, and `load` opens. It shows itself as a table of its appliances.

    - `span`: the training data's start and end, in ISO 8601.
    - `seed`: the seed that it was trained with.
    - `notes`: what training skipped or assumed.
    """

    # An engine for each range of periods, the finest first. Their appliances may differ.
    routes: Sequence[Route]
    span: tuple[str, str] = ("", "")
    seed: int = 0
    notes: tuple[str, ...] = ()

    @property
    def _main_route(self) -> Route:
        return next((one for one in self.routes if not one.engine.can_adapt), self.routes[0])

    @property
    def engine(self) -> Engine:
        """The engine for the finest readings that it was trained on or adapted to, or else the finest of all."""
        return self._main_route.engine

    @property
    def checks(self) -> Mapping[str, Check]:
        """Each appliance's errors on held-back days: `mae` and `mae_of_zero` in watts, `f1` and `energy_error`."""
        return self._main_route.checks

    @property
    def appliances(self) -> list[str]:
        """The names of the columns that it estimates."""
        return list(self.engine.appliances_)

    @property
    def for_single_runs(self) -> Self:
        """The model without its routes for means over more than 5 minutes, unless it has no other."""
        return replace(self, routes=[one for one in self.routes if not one.engine.periods_.is_coarse] or self.routes)

    @property
    def period_s(self) -> int:
        """The finest period that it works at, in seconds. Finer readings are averaged to about this."""
        return self.engine.periods_.finest_s

    @property
    def inputs(self) -> list[str]:
        """The channels that the readings must have."""
        return list(self.engine.inputs_)

    @property
    def look_back_s(self) -> int:
        """How far back a row's result can depend on the finest readings, in seconds. `look_ahead_s` is the same.

        Chunks that overlap by this much give the result of the whole, unless the model adapts or solar is estimated.
        """
        return max(route.reach_s for route in self.for_single_runs.routes)

    look_ahead_s = look_back_s

    @property
    def verdicts(self) -> dict[str, str]:
        """Each appliance's verdict on the days held back from training. A split gives its own."""
        return {name: check.verdict for name, check in self.checks.items()}

    def rules(self) -> dict[str, list[str]]:
        """Each appliance's fuzzy rules, in words and units."""
        return self.engine.rules()

    def __repr__(self) -> str:
        return overview(self._main_route, self.routes, self.span, self.notes).text()

    def _repr_html_(self) -> str:
        return overview(self._main_route, self.routes, self.span, self.notes).html()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Plot each appliance's held-back error beside always-zero's, on Matplotlib's `ax` or a new figure.

        A model that was adapted has measured no errors, and plots the usual watts that it found.
        """
        return plot_route(self._main_route, ax)

    @takes_options
    def disaggregate(
        self,
        source: Source,
        appliances: Listed = None,
        names: Names = None,
        location: Place = None,
        **options: Unpack[Options],
    ) -> pd.DataFrame:
        """Split readings with this model. The arguments and the result are those of `wattsieve.disaggregate`."""
        recording = read_recording(source, read_options(options))
        return self.split(recording, with_commas(appliances), names, location).to_frame()

    def split(
        self, recording: Recording, appliances: str | None = None, names: Names = None, location: Place = None
    ) -> Split:
        """Estimate any solar, adapt to the home if the model can, and split its use. Every command calls this."""
        recording, new_names = with_solar(recording, location), read_names(names)
        if not self.can_split(recording):
            self._refuse(recording)
        model = self.adapted(recording, appliances, new_names)
        route = model.route_for(recording.period_s)
        is_unused = recording.weather is not None and not (route.engine.periods_.is_coarse or recording.coarse_spans)
        notes = [*model.notes, *[Message("weather_unused")] * is_unused]
        if appliances and not self.route_for(recording.period_s).engine.can_adapt:
            notes.append(Message("appliances_fixed_by_model"))
        split, coarse = Split(route, recording, tuple(notes)), self._split_of_means(recording, appliances, new_names)
        return split if coarse is None else MixedSplit(split, coarse)

    def _refuse(self, recording: Recording) -> None:
        slowest, means = self.routes[-1].engine, slower(recording) if recording.coarse_spans else recording
        if not slowest.can_adapt and not slowest.periods_.is_coarse and INTERVALS.admits(means):
            minutes = {"minutes": means.period_s / 60, "needed_minutes": slowest.periods_.slowest_s / 60}
            raise InputError("too_coarse_for_saved_model", recording.source, **minutes)
        slowest.periods_.require(means)

    def _split_of_means(self, recording: Recording, appliances: str | None, names: Mapping[str, str]) -> Split | None:
        """The split of a recording's coarse stretches, if it has any and this model takes them."""
        if not recording.coarse_spans or not self.can_split(means := slower(recording)):
            return None
        if not (route := self.route_for(means.period_s)).engine.periods_.is_coarse:
            return None
        known = route.engine.appliances_
        owned = owned_columns(appliances, known)[0]
        if appliances and not owned:
            return None
        return self.split(means, ",".join(owned), {old: new for old, new in names.items() if old in (owned or known)})

    def adapted(self, recording: Recording, appliances: str | None = None, names: Names = None) -> Self:
        """The model that splits this home: the shipped model adapts to its mains, and any other stays as it is.

        `appliances` lists, separated by commas, those that the home owns. The shipped model then reports only these.
        `names` then renames columns, as `named` does.
        """
        route, new_names = self.route_for(recording.period_s), read_names(names)
        route.engine.periods_.require(recording)
        if missing := [name for name in route.engine.inputs_ if name not in recording.channels]:
            raise InputError("inputs_missing", recording.source, missing=", ".join(missing))
        if not route.engine.can_adapt:
            return self.named(new_names)
        route, notes = adapt_route(route, recording, appliances, new_names)
        return replace(self, routes=[route], notes=tuple(notes))

    def named(self, names: Names) -> Self:
        """The model with columns renamed, as in `{"load_1": "pool_pump"}` or `"load_1=pool_pump"`.

        A name that is already a column is added to it, and `other` dismisses a column.
        """
        if not (new_names := read_names(names)):
            return self
        if self.engine.can_adapt:
            raise InputError("named_before_adapting")
        routes = []
        for route in self.routes:
            known = route.engine.appliances_
            own_names = {old: new for old, new in new_names.items() if old in known or route is self._main_route}
            if not own_names:
                routes.append(route)
            # A route that has yet to adapt cannot hold names, and would undo them.
            elif not route.engine.can_adapt:
                routes.append(renamed_route(route, own_names))
        return replace(self, routes=routes)

    def route_for(self, period_s: int) -> Route:
        """The first route that takes readings so many seconds apart, or else the slowest, which will refuse them."""
        return next((one for one in self.routes if period_s <= one.engine.periods_.slowest_s), self.routes[-1])

    def can_split(self, recording: Recording) -> bool:
        """Whether the readings are fast enough for this model, or have the weather that slower ones need."""
        if recording.is_coarse and recording.coarse_spans and np.isnan(recording.splittable().mains).all():
            return self.can_split(slower(recording))
        return self.route_for(recording.period_s).engine.periods_.admits(recording)

    def split_rows(self, recording: Recording, first: int, end: int) -> Recording:
        """The watts in rows `first` to `end - 1`, with no adapting. Any cut gives the same result."""
        return self.route_for(recording.period_s).split_rows(recording, first, end).watts

    def provisional(self, recording: Recording) -> dict[str, float]:
        """Watts per appliance, and `other`, in the recording's last row, without looking ahead."""
        return self.route_for(recording.period_s).split_latest(recording)

    def with_checks(self, change: Callable[[str, Check], Check]) -> Self:
        """The model with `change(name, check)` in place of every check, in every route."""
        routes = [
            Route(one.engine, {name: change(name, old) for name, old in one.checks.items()}) for one in self.routes
        ]
        return replace(self, routes=routes)

    def save(self, path: FilePath) -> None:
        """Write it as one file. The same model always gives the same bytes."""
        model_file.write(path, self.routes, self.span, self.seed, self.notes)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Open a file that `save` wrote, in this release or an earlier one."""
        return cls(*model_file.read(path))
