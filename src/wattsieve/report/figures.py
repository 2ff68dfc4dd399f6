"""The report's figures, as plain dicts, lists, text and numbers."""

from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.insights.clock import HOUR_S, iso_time
from wattsieve.insights.energy import JOULES_PER_KWH
from wattsieve.insights.flexibility import kind_of
from wattsieve.insights.health import check_health
from wattsieve.insights.ledger import SLOT_S, Ledger
from wattsieve.insights.occupancy import find_occupancy
from wattsieve.insights.parts import MEASURED, REST, Parts, spoken_name
from wattsieve.insights.shifting import shift_loads
from wattsieve.insights.tariff import Tariff
from wattsieve.insights.usage import (
    find_peaks,
    frozen_slots,
    hides_generation,
    longest_gaps,
    totals,
)
from wattsieve.readings.names import REMAINDER
from wattsieve.readings.summary import always_on_watts
from wattsieve.report.findings import rank_findings
from wattsieve.report.wording import amount, duration

_GAPS_LISTED = 20
_PRICES_LISTED = 8
_LEAST_DAYS_FOR_ALWAYS_ON = 0.5
# Differences under this share of the total are rounding, or plugs that lag the mains.
_NOTICEABLE = 0.001


def gather_figures(parts: Parts, ledger: Ledger, activations: pd.DataFrame, tariff: Tariff | None) -> dict[str, Any]:
    """What `--json` prints. A figure that the readings or the tariff cannot give is None."""
    grid, sums = parts.recording, ledger.home.sum()
    can_shift = not grid.is_coarse and not parts.is_export_only
    figures = {
        "start": iso_time(grid.start_s, grid.zone),
        "end": iso_time(grid.end_s, grid.zone),
        "zone": grid.zone,
        "period_s": int(grid.period_s),
        "coverage": float(sums["known_s"] / sums["span_s"]),
        "known_days": ledger.known_days,
        "missing_hours": float(sums["span_s"] - sums["known_s"]) / HOUR_S,
        "total_kwh": float(sums["used"]),
        "import_kwh": float(sums["imported"]),
        "export_kwh": float(sums["exported"]),
        "cost": float(sums["bought"] - sums["sold"] + sums["standing"]) if tariff else None,
        "tariff": _tariff_figures(tariff, ledger) if tariff else None,
        "appliances": {name: _part_figures(name, parts, ledger, activations) for name in (*parts.watts, REMAINDER)},
        "unsplit": _unsplit(ledger),
        "always_on": _always_on(parts, ledger),
        "peaks": find_peaks(parts, ledger),
        "occupancy": find_occupancy(parts, ledger),
        "shifting": shift_loads(parts, ledger, activations, tariff) if tariff and can_shift else None,
        "health": check_health(parts, ledger),
        "monthly": _records(parts, ledger, "M", "month"),
        "daily": _records(parts, ledger, "D", "date"),
        "gaps": longest_gaps(parts, _GAPS_LISTED),
        "notes": list(dict.fromkeys([*grid.notes, *parts.notes, *_notes(parts, ledger, tariff)])),
    }
    if parts.is_export_only:
        figures |= dict.fromkeys(["total_kwh", "import_kwh", "cost", "always_on", "occupancy"])
        figures |= {"appliances": {}, "peaks": [{**peak, "appliances": {}} for peak in find_peaks(parts, ledger)]}
    return {"findings": rank_findings(figures), **figures}


def _number(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


def _part_figures(name: str, parts: Parts, ledger: Ledger, activations: pd.DataFrame) -> dict[str, Any]:
    kwh, total_kwh = float(ledger.kwh[name].sum()), float(ledger.home["used"].sum())
    is_overdrawn = name == REMAINDER and kwh <= 0
    kwh = 0.0 if is_overdrawn else kwh
    runs = activations[activations["appliance"] == name]
    has_runs = name != REMAINDER and not parts.recording.is_coarse
    return {
        "kwh": kwh,
        "cost": None if ledger.cost is None else 0.0 if is_overdrawn else float(ledger.cost[name].sum()),
        "verdict": parts.verdicts.get(name, REST),
        "share": kwh / total_kwh if total_kwh else 0.0,
        "coverage": float(ledger.known_s[name].sum() / ledger.home["span_s"].sum()),
        "activations": len(runs) if has_runs else None,
        "median_minutes": _number((runs["end_s"] - runs["start_s"]).median() / 60),
        "median_kwh": _number(runs["kwh"].median()),
    }


def _unsplit(ledger: Ledger) -> dict[str, Any] | None:
    """The part of the remainder in which the appliances are unknown."""
    sums = ledger.home.sum()
    if not sums["unsplit_s"]:
        return None
    return {
        "hours": float(sums["unsplit_s"]) / HOUR_S,
        "kwh": float(sums["unsplit"]),
        "cost": None if ledger.cost is None else float(sums["unsplit_cost"]),
    }


def _tariff_figures(tariff: Tariff, ledger: Ledger) -> dict[str, Any]:
    home = ledger.home[ledger.home["known_s"] > 0]
    by_price = home.groupby(home["price"].round(9))[["imported", "bought"]].sum()
    prices = [{"price": p, "kwh": kwh, "cost": cost} for p, kwh, cost in by_price.reset_index().to_numpy().tolist()]
    return {
        "name": tariff.name,
        "currency": tariff.currency,
        "import_cost": float(home["bought"].sum()),
        "export_credit": float(home["sold"].sum()),
        "standing_cost": float(ledger.home["standing"].sum()),
        "lowest_price": _number(by_price.index.min()),
        "highest_price": _number(by_price.index.max()),
        "mean_price": _number(home["price"].mean()),
        "by_price": prices if len(prices) <= _PRICES_LISTED else None,
    }


def _always_on(parts: Parts, ledger: Ledger) -> dict[str, Any] | None:
    watts = always_on_watts(parts.recording)
    # A few hours may hold no quiet one.
    if watts is None or ledger.known_days < _LEAST_DAYS_FOR_ALWAYS_ON:
        return None
    by_slot = watts * ledger.home["known_s"] / JOULES_PER_KWH
    if hides_generation(parts, ledger):
        # The total is then what came from the grid, and by day this load does not.
        by_slot = by_slot.clip(upper=ledger.home["used"].to_numpy())
    kwh, total_kwh = float(by_slot.sum()), float(ledger.home["used"].sum())
    return {"watts": watts, "kwh": kwh, "share": min(kwh / total_kwh, 1.0) if total_kwh else 0.0}


def _records(parts: Parts, ledger: Ledger, unit: str, key: str) -> list[dict[str, Any]]:
    def plain(table: pd.DataFrame) -> list[dict[Any, Any]]:
        return [dict(zip(table, map(_number, row), strict=True)) for row in table.to_numpy()]

    home, kwh = totals(parts, ledger, unit)
    rows = zip(home.index, plain(home), plain(kwh), strict=True)
    return [{key: str(label), **figures, "appliances": by_part} for label, figures, by_part in rows]


def _notes(parts: Parts, ledger: Ledger, tariff: Tariff | None) -> list[str]:
    notes = []
    total_kwh, rest_kwh = ledger.home["used"].sum(), ledger.kwh[REMAINDER].sum()
    if parts.recording.zone == "UTC" and not any("--zone" in note for note in parts.recording.notes):
        notes.append("Days, hours and tariff bands follow UTC. If the home's clock differs, pass --zone.")
    if frozen_s := int(frozen_slots(parts, ledger).sum()) * SLOT_S:
        notes.append(
            f"For {frozen_s / HOUR_S:,.0f} hours the mains holds one value, as a stuck logger would. Those hours count "
            "in the totals, but raise no alert and do not count as an empty home."
        )
    if hides_generation(parts, ledger) and not parts.is_export_only:
        notes.append("With no record of generation, use here means energy from the grid.")
    if unsplit := _unsplit(ledger):
        notes.append(
            f"{duration(unsplit['hours'])} of readings cannot be split, so the appliances may have used more."
            + (f" The {amount(unsplit['kwh'])} kWh of that time are in '{REMAINDER}'." if unsplit["kwh"] else "")
        )
    names = {*parts.watts, *map(kind_of, parts.watts)}
    for heading in tariff.flexible if tariff else ():
        if heading not in names and (close := get_close_matches(heading, names, n=1, cutoff=0.8)):
            notes.append(f"The tariff's [shifting.{heading}] names no appliance here. Did you mean {close[0]}?")
    is_measured = MEASURED in parts.verdicts.values() and not parts.recording.is_coarse
    if is_measured and rest_kwh > total_kwh / 2:
        notes.append(
            "Only the submeters are shown. To estimate other appliances from the mains, run `wattsieve adapt` on "
            "these readings, and pass its model with --model."
        )
    if tariff and tariff.selling is None and ledger.home["exported"].sum() > 0:
        notes.append("The tariff has no export_price, so exported energy earns nothing here.")
    if parts.model is None and rest_kwh < -_NOTICEABLE * total_kwh:
        notes.append(
            f"The submeters add up to {-rest_kwh:,.1f} kWh more than the mains. One may lie behind another, or be "
            "fed by generation. Choose among them with --appliances."
        )
    if (outside_kwh := ledger.kwh.sum().sum() - total_kwh) > _NOTICEABLE * total_kwh:
        notes.append(f"The submeters read {outside_kwh:,.1f} kWh in gaps of the mains, which the total leaves out.")
    for name in parts.watts:
        unknown = (ledger.home["known_s"] - ledger.known_s[name]).clip(lower=0).sum() / ledger.home["known_s"].sum()
        if parts.model is None and unknown > 0.01:
            notes.append(
                f"The {spoken_name(name)} has no readings for {unknown:.0%} of the mains' time. "
                f"What it used then is in '{REMAINDER}'."
            )
    return notes
