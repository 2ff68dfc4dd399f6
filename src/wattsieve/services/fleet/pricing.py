"""What one home pays, and what the advised shifting would change. A tariff that cannot price it fails nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wattsieve.core.arrays import Doubles
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.insights.advice.flexibility import Flexibility, default_flexibility
from wattsieve.insights.advice.shifting import advise, shows_hours
from wattsieve.insights.tariffs.loading import require_metered, tariff_for
from wattsieve.insights.tariffs.ranking import rank_tariffs
from wattsieve.insights.tariffs.tariff import Tariff
from wattsieve.insights.usage.ledger import Ledger, make_ledger
from wattsieve.insights.usage.parts import Parts
from wattsieve.insights.usage.runs import find_activations
from wattsieve.readings.options import ReadOptions
from wattsieve.services.fleet.outcomes import Row


@dataclass(frozen=True)
class PricedHome:
    """A home's `ledger`, and how long each flexible part may wait, in `wait_hours`.

    `facts` are the summary's columns on money, and `bills` is as on an `Outcome`. `shifted_kwh` is the draw in each of
    the ledger's slots after the advised shifting, if there is advice.
    """

    ledger: Ledger
    wait_hours: dict[str, float]
    facts: Row = field(default_factory=dict)
    bills: list[dict[str, Any]] = field(default_factory=list)
    shifted_kwh: Doubles | None = None


def price_home(parts: Parts, recording: Recording, paths: Mapping[str, Path], options: ReadOptions) -> PricedHome:
    """Price the `parts` of `recording` by the tariffs whose `paths` are given by name. The first is in use."""
    priced: list[tuple[Tariff, Ledger]] = []
    facts: Row = {}
    # Only the bill is wanted of the other tariffs.
    whole = replace(parts, watts={})
    for name, path in paths.items():
        try:
            tariff = replace(tariff_for(path, recording, options), name=name)
            require_metered(parts, options)
            priced.append((tariff, make_ledger(whole if priced else parts, tariff)))
        except InputError as error:
            facts.setdefault("cost_cause", str(error))
            if not priced:
                break
    if not priced:
        return PricedHome(make_ledger(parts), _waits(parts, default_flexibility), facts)
    tariff, ledger = priced[0]
    shifted_kwh = advise(parts, ledger, find_activations(parts), tariff).net_kwh if shows_hours(parts, ledger) else None
    bills = rank_tariffs(parts, [(tariff, ledger, shifted_kwh), *((*other, None) for other in priced[1:])])
    is_compared = len(paths) == len(bills) > 1
    facts = _cost_facts(bills, list(paths), ledger) | (_choice(bills) if is_compared else {}) | facts
    is_summed = is_compared and all(bill["cost"] is not None for bill in bills)
    kept = [{key: bill[key] for key in ("name", "cost", "may_cost_more")} for bill in bills if is_summed]
    return PricedHome(ledger, _waits(parts, tariff.flexibility), facts, kept, shifted_kwh)


def _cost_facts(bills: list[dict[str, Any]], names: list[str], ledger: Ledger) -> Row:
    """The summary's columns from the report's `tariffs` figures. One that is not known is left out."""
    in_use = next(bill for bill in bills if bill["in_use"])
    cost, shifted_cost = in_use["cost"], in_use["shifted_cost"]
    least, most = in_use["cost_range"] or (cost, cost)
    facts = {
        "cost": cost,
        "cost_least": least,
        "cost_most": None if ledger.may_cost_more else most,
        "shifting_saving": None if shifted_cost is None else cost - shifted_cost,
        "cost_cause": Message("only_cost_bounds") if cost is None else None,
        "cost_notes": " ".join(dict.fromkeys(note for bill in bills for note in bill["notes"])),
        **{f"cost_{names.index(bill['name']) + 1}": bill["cost"] for bill in bills if bill is not in_use},
    }
    return {column: value for column, value in facts.items() if value is not None}


def _choice(bills: list[dict[str, Any]]) -> Row:
    """The tariff that would have saved most, unless the readings leave open whether one would."""
    if any(bill["saving"] is None for bill in bills):
        return {}
    best = max(bills, key=lambda bill: (bill["saving"], bill["in_use"]))
    return {"cheapest_tariff": best["name"], "switching_saving": best["saving"]}


def _waits(parts: Parts, flexibility: Callable[[str], Flexibility | None]) -> dict[str, float]:
    return {name: found.longest_delay_hours for name in parts.watts if (found := flexibility(name))}
