"""The report's figures, as plain dicts, lists, text and numbers."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.appliances.catalogue import CLIMATE
from wattsieve.appliances.names import ALWAYS_ON
from wattsieve.appliances.usage_words import in_owners_words
from wattsieve.core.clock import HOUR_S, iso_time
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, REMAINDER
from wattsieve.insights.advice.shifting import Advice, advise, shows_hours
from wattsieve.insights.changes.summary import find_changes
from wattsieve.insights.health.alerts import check_health
from wattsieve.insights.tariffs.ranking import rank_tariffs
from wattsieve.insights.tariffs.tariff import Tariff
from wattsieve.insights.usage.energy import JOULES_PER_KWH
from wattsieve.insights.usage.ledger import Ledger, make_ledger
from wattsieve.insights.usage.local_days import true_edges
from wattsieve.insights.usage.occupancy import find_occupancy
from wattsieve.insights.usage.own_supply import generation_figures, own_supply_figures
from wattsieve.insights.usage.parts import REST, Parts
from wattsieve.insights.usage.runs import has_runs
from wattsieve.insights.usage.standby import always_on_in_remainder
from wattsieve.insights.usage.totals import find_peaks, has_unmetered_generation, longest_gaps, span_figures, totals
from wattsieve.readings.summary import LEAST_DAYS_FOR_ALWAYS_ON, always_on_watts
from wattsieve.report.actions import rank_actions
from wattsieve.report.findings import rank_findings
from wattsieve.report.notes import report_notes

_GAPS_LISTED = 20
_PRICES_LISTED = 8
# Less than this share of the total is the rounding of 32-bit watts.
_ROUNDING = 1e-6


def gather_figures(
    parts: Parts, ledger: Ledger, activations: pd.DataFrame, tariff: Tariff | None, others: Sequence[Tariff] = ()
) -> dict[str, Any]:
    """What `--json` prints. A figure that the readings or the tariff cannot give is None.

    `others` are ranked against `tariff`.
    """
    grid, sums = parts.recording, ledger.sums
    # With no prices, only the sun makes one hour better than another.
    can_advise = shows_hours(parts, ledger) and (tariff or sums["exported"])
    advice = advise(parts, ledger, activations, tariff) if can_advise else None
    shifting = advice.figures if advice else None
    start_s, end_s = true_edges(grid, [grid.start_s, grid.end_s]).tolist()
    figures: dict[str, Any] = {
        "start": iso_time(start_s, grid.zone),
        "end": iso_time(end_s, grid.zone),
        "zone": grid.zone,
        "period_s": int(grid.period_s),
        "periods": [span_figures(span_s, grid.zone) for span_s in ledger.spans_s],
        "coverage": float(sums["known_s"] / sums["span_s"]),
        "known_days": float(sums["known_s"]) / DAY_S,
        "missing_hours": float(sums["span_s"] - sums["known_s"]) / HOUR_S,
        "total_kwh": float(sums["used"]),
        "total_of": _total_of(parts, ledger),
        "import_kwh": float(sums["imported"]),
        "export_kwh": float(sums["exported"]),
        **generation_figures(parts),
        "own_supply": own_supply_figures(parts, ledger),
        "cost": _cost(ledger, ledger.total_cost) if tariff else None,
        "cost_range": ledger.cost_range if tariff else None,
        "tariff": _tariff_figures(tariff, ledger) if tariff else None,
        "tariffs": _ranking(parts, activations, (tariff, ledger, advice), others) if tariff else [],
        "appliances": {name: _part_figures(name, parts, ledger, activations) for name in (*parts.watts, REMAINDER)},
        "unsplit": _unsplit(ledger),
        "excess": _excess(ledger),
        "always_on": _always_on(parts, ledger),
        "peaks": find_peaks(parts, ledger),
        "occupancy": find_occupancy(parts, ledger),
        "shifting": shifting if tariff else None,
        "monthly": _records(parts, ledger, "M", "month"),
        "daily": _records(parts, ledger, "D", "date"),
        "gaps": longest_gaps(parts, ledger, _GAPS_LISTED),
        "notes": report_notes(parts, ledger, tariff),
    }
    if parts.is_export_only:
        figures |= dict.fromkeys(["total_kwh", "import_kwh", "cost", "cost_range", "always_on", "occupancy"])
        figures |= {"appliances": {}, "peaks": [{**peak, "appliances": {}} for peak in figures["peaks"]]}
    figures["changes"] = find_changes(parts, ledger, tariff, figures["monthly"])
    figures["health"] = check_health(parts, ledger, figures["changes"])
    if figures["changes"] and figures["changes"]["uses_weather"]:
        figures["notes"] = [note for note in figures["notes"] if note != Message("weather_unused")]
    figures["actions"] = rank_actions(figures, shifting, parts, ledger)
    return {"findings": rank_findings(figures), **figures}


def _number(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


def _total_of(parts: Parts, ledger: Ledger) -> str:
    if not parts.has_mains:
        return "export" if parts.is_export_only else "submeters"
    return "import" if has_unmetered_generation(parts, ledger) else "use"


def _cost(ledger: Ledger, value: float) -> float | None:
    return None if ledger.has_only_cost_bounds else float(value)


def _ranking(
    parts: Parts, activations: pd.DataFrame, in_use: tuple[Tariff, Ledger, Advice | None], others: Sequence[Tariff]
) -> list[dict[str, Any]]:
    if parts.is_export_only:
        if others:
            raise InputError("ranking_needs_imports", parts.recording.source)
        return []
    priced = [in_use]
    for tariff in others:
        ledger = make_ledger(parts, tariff)
        priced.append((tariff, ledger, in_use[2] and advise(parts, ledger, activations, tariff)))
    return rank_tariffs(parts, [(one, ledger, advice.net_kwh if advice else None) for one, ledger, advice in priced])


def _part_cost(name: str, ledger: Ledger) -> float | None:
    """None with no tariff, or if the cost is open and the part used energy in the readings that leave it so."""
    if ledger.cost is None or (
        ledger.has_only_cost_bounds and ledger.kwh[name][ledger.home["cost_spread"].to_numpy() > 0].any()
    ):
        return None
    return float(ledger.cost[name].sum())


def _excess(ledger: Ledger) -> dict[str, Any] | None:
    """What the submeters read above the mains. The remainder is then zero."""
    kwh, cost = float(ledger.kwh[REMAINDER].sum()), _part_cost(REMAINDER, ledger)
    return {"kwh": -kwh, "cost": cost and -cost} if kwh < -_ROUNDING * ledger.sums["used"] else None


def _part_figures(name: str, parts: Parts, ledger: Ledger, activations: pd.DataFrame) -> dict[str, Any]:
    kwh, total_kwh, cost = float(ledger.kwh[name].sum()), float(ledger.sums["used"]), _part_cost(name, ledger)
    if name == REMAINDER:
        kwh, cost = max(kwh, 0.0), cost and (0.0 if _excess(ledger) else cost)
    runs, description = activations[activations["appliance"] == name], parts.descriptions.get(name)
    return {
        "kwh": kwh,
        "cost": cost,
        "verdict": parts.verdicts.get(name, REST),
        "reason": parts.reasons.get(name),
        "description": description and in_owners_words(description),
        "looks_like": (description and description.looks_like) or None,
        "rule": (description and description.rule) or None,
        "name_is_guess": name in parts.guessed,
        "season_assumed": name in CLIMATE and Message("seasons_assumed") in parts.notes,
        "behind": parts.circuits.get(name),
        "kwh_in_gaps": 0.0 if name == REMAINDER else parts.uncounted_kwh(name),
        "share": kwh / total_kwh if total_kwh else 0.0,
        "coverage": float(ledger.known_s[name].sum() / ledger.sums["span_s"]),
        "activations": len(runs) if name != REMAINDER and has_runs(parts, name) else None,
        "median_minutes": _number((runs["end_s"] - runs["start_s"]).median() / 60),
        "median_kwh": _number(runs["kwh"].median()),
    }


def _unsplit(ledger: Ledger) -> dict[str, Any] | None:
    """The part of the remainder in which the appliances are unknown."""
    sums = ledger.sums
    cost = None if ledger.cost is None else _cost(ledger, sums["unsplit_cost"])
    unsplit = {"hours": float(sums["unsplit_s"]) / HOUR_S, "kwh": float(sums["unsplit"]), "cost": cost}
    return unsplit if sums["unsplit_s"] else None


def _tariff_figures(tariff: Tariff, ledger: Ledger) -> dict[str, Any]:
    assert ledger.bill
    home, sums, by_price = ledger.home[ledger.home["known_s"] > 0], ledger.sums, ledger.bill.by_price
    prices = [{"price": p, "kwh": kwh, "cost": p * kwh} for p, kwh in by_price.items()]

    def charge(key: str, column: str) -> dict[str, Any]:
        bounds = [float(sums[f"{column}_least"]), float(sums[f"{column}_most"])]
        if bounds[0] == bounds[1]:
            return {key: float(sums[column]), f"{key}_range": None}
        return {key: _cost(ledger, sums[column]), f"{key}_range": bounds}

    return {
        "name": tariff.name,
        "currency": tariff.currency,
        **charge("import_cost", "bought"),
        **charge("export_credit", "sold"),
        "standing_cost": float(sums["standing"]),
        "demand_cost": float(sums["demand"]),
        "demand_peaks": [asdict(peak) for peak in ledger.bill.peaks],
        "top_up_cost": float(sums["top_up"]),
        "may_cost_more": ledger.may_cost_more,
        "lowest_price": min(by_price, default=None),
        "highest_price": max(by_price, default=None),
        "mean_price": _number(home["mean_price"].mean()),
        "by_price": prices if len(prices) <= _PRICES_LISTED and not ledger.has_only_cost_bounds else None,
    }


def _always_on(parts: Parts, ledger: Ledger) -> dict[str, Any] | None:
    watts = always_on_watts(parts.recording)
    days = float((ledger.home["known_s"] - ledger.home["untimed_s"]).sum()) / DAY_S
    if watts is None or days < LEAST_DAYS_FOR_ALWAYS_ON:
        return None
    # While the home uses less, or where the total is what came from the grid and the sun shines, it takes less.
    by_slot = (watts * ledger.home["known_s"] / JOULES_PER_KWH).clip(upper=ledger.home["used"].to_numpy())
    kwh, total_kwh = float(by_slot.sum()), float(ledger.sums["used"])
    if ALWAYS_ON in parts.watts and (known_s := float(ledger.known_s[ALWAYS_ON].sum())):
        # The row's mean, which is below its level wherever the other parts leave less than that.
        kwh = float(ledger.kwh[ALWAYS_ON].sum())
        watts = kwh * JOULES_PER_KWH / known_s
    share = min(kwh / total_kwh, 1.0) if total_kwh else 0.0
    return {"watts": watts, "days": days, "kwh": kwh, "share": share, "in_other": always_on_in_remainder(parts, ledger)}


def _records(parts: Parts, ledger: Ledger, unit: str, key: str) -> list[dict[str, Any]]:
    home, kwh = totals(parts, ledger, unit)
    whole, by_part = ([dict(zip(map(str, t), map(_number, r), strict=True)) for r in t.to_numpy()] for t in (home, kwh))
    return [{key: str(label), **whole[row], "appliances": by_part[row]} for row, label in enumerate(home.index)]
