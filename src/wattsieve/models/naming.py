"""The user's own names for a model's columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from wattsieve.appliances.catalogue import kind_of
from wattsieve.appliances.names import ALWAYS_ON, canonical_name, is_found_name, snake_case
from wattsieve.core.errors import InputError
from wattsieve.core.recording import REMAINDER, is_input
from wattsieve.engines.renamed import RenamedEngine
from wattsieve.models.checks import ROUGH, THE_MAINS, UNRELIABLE, Check
from wattsieve.models.route import Route

# New names by old, or the same as text: `load_1=pool_pump`, singly or separated by commas.
Names = Mapping[str, str] | Iterable[str] | str | None


def read_names(names: Names) -> dict[str, str]:
    """New names by old, in their canonical spelling."""
    if isinstance(names, Mapping):
        pairs = [(str(old), str(new)) for old, new in names.items()]
    else:
        texts = [names] if isinstance(names, str) else names or ()
        pairs = [part.partition("=")[::2] for text in texts for part in text.split(",") if part.strip()]
    result: dict[str, str] = {}
    for old, new in pairs:
        if not snake_case(old) or not snake_case(new) or "=" in new:
            raise InputError("name_unreadable", text=f"{old}={new}".removesuffix("="))
        old, new = canonical_name(old), canonical_name(new)
        if is_input(new) or new == "time":
            raise InputError("name_reserved", name=new)
        if result.setdefault(old, new) != new:
            raise InputError("name_given_twice", name=old)
    return result


def _as_columns(route: Route, names: Mapping[str, str]) -> dict[str, str]:
    """`dryer` joins `tumble_dryer`, where that is a column."""
    known = route.engine.appliances_
    return {
        old: kind if new not in known and (kind := kind_of(new).name) in known else new for old, new in names.items()
    }


def renamed_route(route: Route, names: Mapping[str, str]) -> Route:
    """The route with its columns renamed, all at once. Each keeps its check, and a sum takes the most cautious."""
    known, names = route.engine.appliances_, _as_columns(route, names)
    # A number that no load has would pass for a found one.
    strays = [*names, *(new for new in names.values() if is_found_name(new))]
    if unknown := [name for name in strays if name not in known]:
        raise InputError("name_unknown", unknown=", ".join(unknown), known=", ".join(known))
    if names.get(ALWAYS_ON, REMAINDER) not in (ALWAYS_ON, REMAINDER) or any(
        new == ALWAYS_ON != old for old, new in names.items()
    ):
        raise InputError("always_on_renamed")
    engine = RenamedEngine(route.engine, names)
    if not engine.appliances_:
        raise InputError("no_names_left")
    return Route(engine, {new: _of_sum([route.checks[old] for old in olds]) for new, olds in engine.sources.items()})


def _of_sum(checks: Sequence[Check]) -> Check:
    if len(checks) == 1:
        return checks[0]
    worst = max(checks, key=lambda one: (one.learnt_from == THE_MAINS, one.verdict == UNRELIABLE, one.verdict == ROUGH))
    # A sum has no rules of its own.
    check = replace(worst, fidelity=None)
    # A found load has no measure of doubt, so a split cannot judge a sum with one. The parts' verdicts must do.
    if check.learnt_from == THE_MAINS and any(one.verdict == UNRELIABLE for one in checks):
        return replace(check, verdict=UNRELIABLE, has_unreliable_part=True)
    return check


def adds_to_a_found_load(route: Route, names: Mapping[str, str]) -> bool:
    """Whether `renamed_route` makes such a sum, for which the route's checks must hold this home's verdicts."""
    sums = [olds for olds in RenamedEngine(route.engine, _as_columns(route, names)).sources.values() if len(olds) > 1]
    return any(route.checks[old].learnt_from == THE_MAINS for olds in sums for old in olds)
