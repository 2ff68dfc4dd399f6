"""Train where no submeter gives the watts: from marked intervals, or from on/off sensors."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from wattsieve.appliances.catalogue import kind_of
from wattsieve.appliances.names import ALWAYS_ON
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, REMAINDER, Recording
from wattsieve.engines.joined import JoinedEngine
from wattsieve.engines.periods import SINGLE_RUNS
from wattsieve.models.checks import MARKS, ROUGH, UNRELIABLE, Check
from wattsieve.models.model import Model
from wattsieve.models.route import Route
from wattsieve.signal.steps import Steps
from wattsieve.solar.net_meter import with_solar
from wattsieve.training.labels.intervals import Interval
from wattsieve.training.labels.marks import infer_labels, mark_runs, switch_watts
from wattsieve.training.labels.steady_running import hides_steady_running
from wattsieve.workflows.fitting import Recipe, fit_model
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


def _has_found_rhythm(adapted: Model, name: str, marked_watts: float) -> bool:
    """Whether adapting found a marked compressor's rhythm, which rests on far more cycles than the marks do."""
    profile = adapted.engine.profiles.get(name)
    return bool(profile and profile.presence and profile.has_rhythm and 0.7 < profile.watts / marked_watts < 1.3)


def teach(
    home: Recording,
    intervals: Sequence[Interval],
    recipe: Recipe,
    start: Model | None = None,
    listed: Sequence[str] = (),
) -> Model:
    """Learn the marked appliances, and keep the other appliances of `start`, which is the shipped model by default.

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
    for name in [name for name in marks if kind_of(name).behaviour == "cycling"]:
        if _has_found_rhythm(start.adapted(home), name, marks[name].level):
            del marks[name]
            notes.append(Message("marks_agree_with_rhythm", appliance=name))
    if not marks and not home.appliances:
        adapted = start.adapted(home, ",".join(listed))
        return replace(adapted, notes=(*notes, *adapted.notes))
    if marks:
        known = [name for name in marks if name in start.appliances]
        estimates = start.split(home, ",".join(known)).watts.channels if known else {}
        home = home.with_channels({**home.channels, **infer_labels(marks, {name: estimates[name] for name in known})})
    taught = fit_switches_and_submeters([home], recipe, marks)
    split = taught.split(home).watts.channels
    marked = marks.keys() & split.keys()
    bursts = {name for name in marked if hides_steady_running(split[name], split["other"], home.period_s)}
    taught = taught.with_checks(
        lambda name, check: replace(check, verdict=UNRELIABLE, only_bursts=True) if name in bursts else check
    )

    notes += taught.notes
    others = [name for name in listed or start.appliances if name not in taught.appliances]
    if unknown := [name for name in others if name not in start.appliances]:
        notes.append(Message("owned_appliance_unknown", unknown=", ".join(unknown), known=", ".join(start.appliances)))
    if not (others := [name for name in start.appliances if name in others]):
        return replace(taught, notes=tuple(notes))
    # Adapting to what is left keeps a taught heater from passing for the dishwasher.
    kept = start.adapted(home.with_channels({"mains": split["other"]}), ",".join(others) if listed else None)
    # Those loads were found beside the taught appliances, but would be followed in a mains that holds them too.
    kept = kept.named(dict.fromkeys(kept.engine.descriptions, REMAINDER))
    others = [name for name in others if name != ALWAYS_ON]
    notes.append(Message("kept_from_shipped_model", appliances=", ".join(others)))
    if absent := [name for name, profile in kept.engine.profiles.items() if name in others and not profile.belief]:
        notes.append(Message("absent_from_training", appliances=", ".join(absent)))
    routes = [Route(JoinedEngine(one.engine, kept.engine), {**kept.checks, **one.checks}) for one in taught.routes]
    return replace(taught, routes=routes, notes=tuple(notes))
