"""Fit an engine that knows no home in particular to one home's mains."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from wattsieve.appliances.catalogue import CLIMATE, shipped_columns
from wattsieve.appliances.names import ALWAYS_ON, appliance_list
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.network.presence import LEAST_HOURS
from wattsieve.engines.periods import INTERVALS, LEAST_DAYS, PeriodRange
from wattsieve.models.checks import UNRELIABLE
from wattsieve.models.naming import adds_to_a_found_load, renamed_route
from wattsieve.models.route import Route
from wattsieve.models.split import Split
from wattsieve.models.verdicts import SURE_PRESENCE
from wattsieve.readings.summary import coarse_rounding_watts

_SAMPLE_S, _MOST_SAMPLES = 3 * DAY_S, 7


def mains_samples(recording: Recording, periods: PeriodRange) -> list[Recording]:
    """The mains averaged into `periods`, on three weeks at most, spread over the parts that have readings.

    Smart-meter readings are few and show the seasons, so all of those are used.
    """
    size = len(recording) if periods.is_coarse else _SAMPLE_S // recording.period_s
    samples = [part.rows(first, first + size) for part in recording.segments() for first in range(0, len(part), size)]
    if len(samples) > _MOST_SAMPLES and not periods.is_coarse:
        readings = np.array([np.count_nonzero(one.net_use[::97] >= 0) * ~one.coarse_rows.all() for one in samples])
        full = np.flatnonzero(readings >= readings.max() / 2)
        samples = [samples[at] for at in np.unique(full[np.linspace(0, len(full) - 1, _MOST_SAMPLES).astype(int)])]
    # Exports stay, as they do in the blocks of a split: they show that solar hides some use.
    return [periods.prepared(one.with_channels({"mains": one.without_coarse_rows(one.net_use)})) for one in samples]


def owned_columns(appliances: str | None, known: Sequence[str]) -> tuple[list[str], list[str]]:
    """Which `known` columns hold the listed appliances, and the names that none holds. A heat pump has two columns."""
    columns = {name: {name, *shipped_columns(name)} & {*known} for name in appliance_list(appliances or "")}
    owned = [name for name in known if any(name in held for held in columns.values())]
    return owned, [name for name, held in columns.items() if not held]


def absence_notes(absent: Iterable[str]) -> list[str]:
    """The note that these appliances were not found, if there are any."""
    names = [name for name in absent if name != ALWAYS_ON]
    return [Message("appliances_absent", absent=", ".join(names))] if names else []


def adapt_route(
    route: Route, recording: Recording, appliances: str | None, names: Mapping[str, str]
) -> tuple[Route, list[str]]:
    """The adapted route, and notes on it.

    `appliances` lists those that the home owns, separated by commas, and `names` has the user's names for its columns.
    """
    known, notes = route.engine.appliances_, list[str]()
    owned, unknown = owned_columns(appliances, known)
    if unknown:
        if not owned:
            raise InputError("no_owned_appliance_known", unknown=", ".join(unknown), known=", ".join(known))
        notes.append(Message("owned_appliance_unknown", unknown=", ".join(unknown), known=", ".join(known)))
    samples = mains_samples(recording, route.engine.periods_)
    route = Route(route.engine.adapted(samples, owned), route.checks)
    if names:
        if adds_to_a_found_load(route, names):
            verdicts = Split(route, recording).verdicts
            route = Route(
                route.engine, {name: replace(route.checks[name], verdict=verdicts[name]) for name in verdicts}
            )
        route = renamed_route(route, names)
    engine, checks = route.engine, route.checks
    if engine.periods_ == INTERVALS and recording.days_read < LEAST_DAYS:
        notes.append(Message("too_few_days_for_parts", days=LEAST_DAYS))
    elif engine.periods_ == INTERVALS and (step := coarse_rounding_watts(Recording.joined(samples))):
        notes.append(Message("too_rounded_for_parts", watts=step))
    elif not engine.periods_.is_coarse and 24 * sum(one.days_read for one in samples) < LEAST_HOURS:
        notes.append(Message("too_few_hours_for_parts", hours=LEAST_HOURS))
    else:
        notes += absence_notes(engine.absent)
    has_weather = engine.periods_.is_coarse and recording.weather is not None
    has_climate = set(CLIMATE) & (engine.profiles.keys() - engine.absent)
    if has_climate and not has_weather and recording.latitude is None:
        notes.append(Message("seasons_assumed"))
    faint = [name for name, profile in engine.profiles.items() if profile.presence < SURE_PRESENCE]
    return Route(engine, {**checks, **{name: replace(checks[name], verdict=UNRELIABLE) for name in faint}}), notes
