"""Train where no submeter gives the watts: from marked intervals, or from on/off sensors."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from wattsieve.appliances.catalogue import CLIMATE, kind_of, shipped_columns
from wattsieve.appliances.names import ALWAYS_ON
from wattsieve.core.arrays import Floats
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, REMAINDER, Recording
from wattsieve.engines.joined import JoinedEngine, rest_of
from wattsieve.engines.periods import SINGLE_RUNS
from wattsieve.engines.renamed import RenamedEngine
from wattsieve.models.checks import GOOD, MARKS, ROUGH, UNRELIABLE, Check
from wattsieve.models.model import Model
from wattsieve.models.route import Route
from wattsieve.models.split import Split
from wattsieve.signal.steps import Steps
from wattsieve.solar.net_meter import with_solar
from wattsieve.training.labels.intervals import Interval
from wattsieve.training.labels.marks import MarkedRuns, infer_labels, mark_runs, switch_watts
from wattsieve.training.labels.matching import THERMOSTATS, followed_columns
from wattsieve.training.labels.steady_running import hides_steady_running
from wattsieve.workflows.fitting import Recipe, fit_model, span_of
from wattsieve.workflows.models import load

_AROUND_MARKS_S = 14 * DAY_S
_MOST_ROWS_NAMED = 20
# Inferred labels flatter a model, so it needs a smaller error against them, as a share of always-zero's.
_ERROR_SHARE_FOR_ROUGH = 0.6


def _switches_in_watts(home: Recording) -> Recording:
    if not (names := [name for name in home.appliances if name in home.switches]):
        return home
    home = SINGLE_RUNS.prepared(home)
    steps = Steps.of(home.consumption, home.period_s)
    watts = {name: switch_watts(steps, home.channels[name]) for name in names}
    return replace(home, channels={**home.channels, **watts}, switches=frozenset())


def _judged_without_submeters(model: Model, names: Collection[str]) -> Model:
    """The model with no errors quoted for `names`, and their verdicts rough at best, since nothing measured them."""

    def capped(check: Check) -> Check:
        is_rough = check.verdict != UNRELIABLE and (check.mae or 0) <= _ERROR_SHARE_FOR_ROUGH * (check.mae_of_zero or 0)
        unmeasured = replace(check, mae=None, mae_of_zero=None, energy_error=None, f1=None)
        return replace(unmeasured, verdict=ROUGH if is_rough else UNRELIABLE, learnt_from=MARKS)

    if not (inferred := [name for name in model.appliances if name in names]):
        return model
    note = Message("watts_inferred", appliances=", ".join(inferred))
    model = model.with_checks(lambda name, check: capped(check) if name in inferred else check)
    return replace(model, notes=(*model.notes, note))


def fit_switches_and_submeters(homes: Sequence[Recording], recipe: Recipe, marked: Collection[str] = ()) -> Model:
    """Learn from columns of watts and columns of on and off. `marked` names those of the watts that were inferred."""
    model = fit_model([_switches_in_watts(home) for home in homes], recipe)
    return _judged_without_submeters(model, {*marked, *(name for home in homes for name in home.switches)})


def _estimates(marks: Mapping[str, MarkedRuns], found: Split) -> dict[str, Floats]:
    """The watts that `found` gives each marked appliance, under the marks' name, and each other one that it names."""
    # A model that sought a brief load and did not find it has judged most of its lookalikes to be something else.
    kinds = {
        name: kind
        for name, marked in marks.items()
        if (kind := kind_of(name).name) in (found.appliances if marked.is_brief else found.shown)
    }
    others = {name: name for name in found.shown if name not in (ALWAYS_ON, *found.loads, *kinds.values(), *marks)}
    return {name: found.watts.channels[column] for name, column in (others | kinds).items()}


def _taught(
    home: Recording, marks: Mapping[str, MarkedRuns], rivals: Mapping[str, MarkedRuns], found: Split, recipe: Recipe
) -> tuple[Model, Recording]:
    """A model of the marked and metered appliances, and the mains that it leaves. `found` helps to label more runs.

    It learns the `rivals` too, so as not to take their runs for its own, but has no columns for them.
    """
    if runs := {**marks, **rivals}:
        home = home.with_channels({**home.channels, **infer_labels(runs, _estimates(runs, found))})
    model = fit_switches_and_submeters([home], recipe, marks)
    model = model.named({name: REMAINDER for name in model.appliances if name in rivals})
    split = model.split(home).watts.channels
    bursts = {
        name for name in marks if name in split and hides_steady_running(split[name], split["other"], home.period_s)
    }
    model = model.with_checks(
        lambda name, check: replace(check, verdict=UNRELIABLE, only_bursts=True) if name in bursts else check
    )
    return model, rest_of(home, np.array([split[name] for name in model.appliances]))


def _kept(split: Split, followed: Mapping[str, str], dismissed: Collection[str]) -> Route:
    """The split's route with its verdicts, less the `dismissed` columns, and with the `followed` ones renamed."""
    engine, checks = split.route.engine, {}
    for column, verdict in split.verdicts.items():
        checks[column] = replace(split.route.checks[column], verdict=verdict)
        if column in followed and verdict != GOOD:
            seen = split.diagnostics.total(column)
            checks[column] = Check(ROUGH, doubt=seen.doubt, mismatch=seen.mismatch, learnt_from=MARKS)
    renamed = RenamedEngine(engine, {**dict.fromkeys(dismissed, REMAINDER), **followed})
    return Route(renamed, {name: checks[columns[0]] for name, columns in renamed.sources.items()})


def teach(
    home: Recording,
    intervals: Sequence[Interval],
    recipe: Recipe,
    start: Model | None = None,
    listed: Sequence[str] = (),
) -> Model:
    """Learn the marked appliances, and keep the other appliances of `start`, which is the shipped model by default.

    Marks on a machine that `start` already follows only name its column.
    If any appliances are `listed`, the model has only those.
    """
    start, names = (start or load()).for_single_runs, list(dict.fromkeys(interval.appliance for interval in intervals))
    notes: list[str] = []
    if unlisted := [name for name in names if listed and name not in listed]:
        notes.append(Message("marks_not_listed", appliances=", ".join(unlisted)))
    if metered := [name for name in names if name in home.channels and not np.isnan(home.channels[name]).all()]:
        notes.append(Message("column_replaces_marks", ", ".join(metered)))
    intervals = [interval for interval in intervals if interval.appliance not in (*metered, *unlisted)]
    home = with_solar(home)
    if intervals and not home.appliances:
        first_s, last_s = min(one.start_s for one in intervals), max(one.end_s for one in intervals)
        home = home.between(first_s - _AROUND_MARKS_S, last_s + _AROUND_MARKS_S)
    home = SINGLE_RUNS.prepared(home)

    marks, unseen = mark_runs(home, intervals)
    if lost := [interval for interval in unseen if interval.appliance not in marks]:
        raise InputError("no_load_in_any_interval", lost[0].place, appliance=lost[0].appliance, zone=home.zone)
    notes += [Message("no_load_in_interval", one.place, appliance=one.appliance) for one in unseen[:_MOST_ROWS_NAMED]]
    if len(unseen) > _MOST_ROWS_NAMED:
        notes.append(Message("no_load_in_more_intervals", count=len(unseen) - _MOST_ROWS_NAMED))

    # With a list, the thermostats are looked for too, since the marks may turn out to be one of them.
    wanted = {*listed, *THERMOSTATS, *(column for name in marks for column in shipped_columns(name))}
    owned = ",".join(name for name in start.appliances if listed and name in wanted)
    found = start.split(home, owned)
    followed = followed_columns(marks, found)
    for name in dict.fromkeys(followed.values()):
        columns = [column for column in found.shown if followed.get(column) == name]
        notes.append(Message("marks_name_a_column", appliance=name, columns=" and ".join(columns)))
    rivals = {name: marks[name] for column, name in followed.items() if column not in THERMOSTATS}
    marks = {name: runs for name, runs in marks.items() if name not in followed.values()}

    taught, dismissed = None, {name for name in found.appliances if listed and name not in listed}
    if marks or home.appliances:
        taught, rest = _taught(home, marks, rivals if marks else {}, found, recipe)
        notes += taught.notes
        # Adapting to what is left keeps a taught heater from passing for the dishwasher.
        again = start.split(rest, owned)
        if {followed.get(column) for column in again.shown} >= set(followed.values()):
            found = again
        # A load that is found in what they leave may be only the runs that they missed.
        dismissed |= {*found.loads, *(kind_of(name).name for name in taught.appliances)}
    kept, learnt = _kept(found, followed, dismissed), taught.appliances if taught else []

    if unknown := [name for name in listed if name not in (*learnt, *kept.checks)]:
        known = ", ".join(start.appliances)
        if not learnt and not kept.checks:
            raise InputError("no_owned_appliance_known", unknown=", ".join(unknown), known=known)
        notes.append(Message("owned_appliance_unknown", unknown=", ".join(unknown), known=known))
    others = [name for name in kept.checks if name not in (ALWAYS_ON, *followed.values(), *found.loads)]
    if present := [name for name in others if name not in kept.engine.absent]:
        notes.append(Message("kept_from_shipped_model", appliances=", ".join(present)))
    if set(CLIMATE) & set(present) and (seasons := Message("seasons_assumed")) in found.notes:
        notes.append(seasons)
    if absent := [name for name in others if name in kept.engine.absent]:
        notes.append(Message("absent_from_training", appliances=", ".join(absent)))
    for column, name in followed.items():
        if column in found.route.engine.absent:
            notes.append(Message("season_not_seen", appliance=name, column=column))
    if not taught:
        return Model([kept], span_of([home]), recipe.seed, tuple(notes))
    routes = [Route(JoinedEngine(one.engine, kept.engine), {**kept.checks, **one.checks}) for one in taught.routes]
    return replace(taught, routes=routes if kept.checks else taught.routes, notes=tuple(notes))
