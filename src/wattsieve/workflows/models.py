"""Which model a job uses: the user's own, or the shipped one."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Unpack

from wattsieve.appliances.names import ALWAYS_ON
from wattsieve.engines.interface import Profile
from wattsieve.features.registry import in_words
from wattsieve.models.model import Model
from wattsieve.models.naming import Names, read_names
from wattsieve.models.route import Route
from wattsieve.models.split import Split
from wattsieve.readings.keywords import Listed, Options, read_options, takes_options, with_commas
from wattsieve.readings.sources import FilePath, Source, read_recording
from wattsieve.solar.sun import Place

SHIPPED_MODEL = Path(__file__).parents[1] / "models" / "shipped.model"
INTERVAL_MODEL = SHIPPED_MODEL.with_name("interval.model")
_ABOUT_ONE_FILE = ("weather_unused", "only_in_fine_stretches", "only_in_coarse_stretches")


@cache
def _shipped() -> Model:
    model = Model.load(SHIPPED_MODEL)
    return replace(model, routes=[*model.routes, *Model.load(INTERVAL_MODEL).routes])


def load(path: Model | FilePath | None = None) -> Model:
    """Open a model. No code in the file is run.

    - `path`: a file that `Model.save` wrote, in this release or an earlier one. By default, the shipped model.

    Returns a `Model`. One that is given in place of `path` is returned as it is.
    """
    if isinstance(path, Model):
        return path
    return _shipped() if path is None else Model.load(path)


@takes_options
def adapt(
    source: Source, appliances: Listed = None, names: Names = None, location: Place = None, **options: Unpack[Options]
) -> Model:
    """Fit the shipped model to one home's mains, with no labels.

    The arguments are as for `disaggregate`.

    Returns a `Model` for that home's later or live readings. It keeps the names, and its found loads' numbers. For
    ranges of periods that the readings lack it stays the shipped model, unless that would undo `appliances` or `names`.
    """
    owned, new_names = with_commas(appliances), read_names(names)
    split = load().split(read_recording(source, read_options(options)), owned, new_names, location)
    return adapted_in(split, owned, new_names)


def adapted_in(split: Split, appliances: str | None = None, names: Names = None) -> Model:
    """The shipped model as it adapted in one of its splits, which was given `appliances` and `names`."""
    shipped, new_names = load(), read_names(names)
    routes = {
        one.engine.periods_: one
        for one in shipped.routes
        if not appliances and not new_names.keys() & {*one.engine.appliances_}
    }
    for one in split.routes:
        checks = {name: replace(check, verdict=split.verdicts[name]) for name, check in one.checks.items()}
        routes[one.engine.periods_] = Route(one.engine, checks)
    notes = tuple(note for note in split.notes if getattr(note, "code", None) not in _ABOUT_ONE_FILE)
    return replace(shipped, routes=sorted(routes.values(), key=lambda one: one.engine.periods_.finest_s), notes=notes)


def usual_pulses(model: Model) -> dict[str, str]:
    """What adapting found of each appliance that is not absent, in words."""

    def described(name: str, profile: Profile) -> str:
        if model.engine.periods_.is_coarse and name != ALWAYS_ON:
            return "too coarse to show"
        if name == ALWAYS_ON:
            return in_words(profile.watts, "W")
        return f"{in_words(profile.watts, 'W')} for {in_words(profile.seconds, 's')}" if profile.trust else "not seen"

    return {name: described(name, profile) for name, profile in model.engine.profiles.items() if profile.belief}
