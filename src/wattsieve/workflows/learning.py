"""A home's model, from what its owner has said: the shipped one adapted, or one taught from marks and plugs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from wattsieve.appliances.names import appliance_list
from wattsieve.core.arrays import Floats
from wattsieve.core.clock import iso_time, time_text
from wattsieve.core.errors import InputError
from wattsieve.core.progress import announce
from wattsieve.core.recording import REMAINDER, Recording
from wattsieve.models.model import Model
from wattsieve.models.split import Split
from wattsieve.training.labels.intervals import Interval, checked_interval, longest_run_s
from wattsieve.workflows.cards import describe_columns
from wattsieve.workflows.fitting import Recipe
from wattsieve.workflows.marks import Mark
from wattsieve.workflows.models import adapted_in, load
from wattsieve.workflows.namings import Naming, matched
from wattsieve.workflows.teaching import teach
from wattsieve.workflows.training import train

RECIPE = Recipe()


@dataclass(frozen=True)
class Lessons:
    """What the owner has said: `marks`, `names`, the appliances `owned`, and whether to learn `from_plugs`."""

    marks: Sequence[Mark] = ()
    names: Sequence[Naming] = ()
    owned: str | None = None
    from_plugs: bool = False


@dataclass(frozen=True)
class Learnt:
    """A model, and the cards of its columns. `problem` says why marks or plugs could not be learnt from.

    `split` is the model's split of the home, if learning has already made it.
    """

    model: Model
    cards: list[dict[str, Any]]
    split: Split | None = None
    problem: str | None = None

    def names(self, namings: Sequence[Naming]) -> dict[str, str]:
        """The user's name for each of the model's columns that has one."""
        pairs = zip(self.cards, matched(namings, self.cards), strict=True)
        return {card["column"]: one.name for card, one in pairs if one and not card.get("is_before_training")}


# Is given a step and the function that does it, and may return an earlier result in its place.
Cache = Callable[[Literal["adapting", "training"], Callable[[], Learnt]], Learnt]
# Is given each model before it splits the home, and returns one with the same results, which may reuse earlier work.
Reuse = Callable[[Model], Model]


def learn(home: Recording, lessons: Lessons, clock: str, cache: Cache, reuse: Reuse) -> Learnt | None:
    """The model under the user's names. None where the report is of the readings' own columns, or of the whole.

    `clock` is as for `Mark.on`.
    """
    has_plugs = bool(home.appliances) and lessons.from_plugs
    if "mains" not in home.channels or not load().can_split(home):
        return None
    if set(home.appliances) - home.switches and not (has_plugs or lessons.marks):
        return None
    learnt = found = cache("adapting", lambda: _adapted(home, lessons.owned, reuse))
    marks, in_force = [mark.on(clock) for mark in lessons.marks], matched(lessons.names, found.cards)
    for lost in (one for one in lessons.names if one not in in_force and not home.is_coarse):
        runs = (run.on(clock)._replace(appliance=lost.name) for run in lost.runs)
        marks += [run for run in runs if _is_usable(run, home)]
    if has_plugs or marks:
        # The split is larger than the readings, so it is not held through a training.
        learnt = found = replace(found, split=None)
        try:
            learnt = cache("training", lambda: _taught(home, lessons, found, marks, reuse))
        except InputError as error:
            learnt = replace(found, problem=str(error))
    try:
        names = learnt.names(lessons.names)
        return replace(learnt, model=learnt.model.named(names), split=None) if names else learnt
    except InputError as error:
        return replace(learnt, problem=str(error))


def _adapted(home: Recording, owned: str | None, reuse: Reuse) -> Learnt:
    announce("Looking for appliances")
    split = reuse(load()).split(home, owned)
    cards, model = describe_columns(split), adapted_in(split, owned)
    return Learnt(model, [card for card in cards if card["column"] in model.appliances], split)


def _is_usable(run: Mark, home: Recording) -> bool:
    is_inside = home.start_s <= run.start_s and run.end_s <= home.end_s
    return is_inside and run.end_s - run.start_s <= longest_run_s(run.appliance)


def _interval(mark: Mark, home: Recording) -> Interval:
    return Interval(*mark[:3], place=f"The mark at {time_text(iso_time(mark.start_s, home.zone))}")


def _taught(home: Recording, lessons: Lessons, found: Learnt, marks: Sequence[Mark], reuse: Reuse) -> Learnt:
    announce("Learning your appliances")
    # A taught model has no found loads, so those that were named are taught too.
    names = found.names([one for one in lessons.names if one.teaches])
    named = {card["column"]: card for card in found.cards if card["is_found"] and card["column"] in names}
    runs = (Mark(names[column], *run) for column, card in named.items() for run in card["runs"])
    usable = [*marks, *(run for run in runs if _is_usable(run, home))]
    intervals = [checked_interval(_interval(mark, home), home) for mark in usable]
    if home.is_coarse and not marks:
        model = reuse(train(home, effort=RECIPE.settings.effort))
    else:
        owned = appliance_list(lessons.owned or "")
        listed = list(dict.fromkeys([*owned, *(one.appliance for one in intervals)])) if owned else []
        model = reuse(teach(home, intervals, RECIPE, listed=listed))
        if home.coarse_spans and not model.routes[-1].engine.periods_.is_coarse:
            # Teaching needs single runs. Older hourly means, such as Home Assistant's, are split as before.
            hourly = [one for one in found.model.routes if one.engine.periods_.is_coarse]
            model = replace(model, routes=[*model.routes, *hourly])
    split = model.split(home)
    cards = [card for card in describe_columns(split) if card["column"] not in map(names.get, named)]
    earlier = list(named.values())
    if not any(card["is_found"] for card in cards):
        unnamed = (card for card in found.cards if card["is_found"] and card["column"] not in named)
        earlier += [card for card in unnamed if _is_left(card, split.parts[REMAINDER], home)]
    return Learnt(model, cards + [card | {"is_before_training": True} for card in earlier], split)


def _is_left(card: dict[str, Any], unnamed: Floats, home: Recording) -> bool:
    """Whether most of a found load's runs still show in what no appliance explains, so that it can yet be named."""
    peaks = [np.nan_to_num(unnamed[first:end]).max(initial=0) for first, end in home.row_at(card["runs"])]
    return bool(np.median(peaks) > card["watts"] / 2)
