"""Solar and a battery: where the home's energy came from and went, and what each of them saved."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Doubles, Floats
from wattsieve.core.clock import HOUR_S
from wattsieve.insights.usage.energy import kwh_between
from wattsieve.insights.usage.ledger import SLOT_S, Ledger
from wattsieve.insights.usage.parts import Parts


def generation_figures(parts: Parts) -> dict[str, Any]:
    """Measured or estimated generation, and the share of it that was not exported, both in kWh."""
    grid, solar = parts.recording, parts.recording.channels.get("solar")
    return {
        "generation_kwh": None if solar is None else grid.kwh(solar),
        "self_consumed_kwh": None if solar is None else grid.kwh(np.maximum(solar - grid.exported, 0)),
        "solar_estimate": asdict(grid.solar_estimate) if grid.solar_estimate else None,
    }


def own_supply_figures(parts: Parts, ledger: Ledger) -> dict[str, Any] | None:
    """The `own_supply` figures. None for a home with neither solar nor a battery on record."""
    grid = parts.recording
    solar, battery = (grid.channels.get(name) for name in ("solar", "battery"))
    solar = solar if solar is not None and grid.kwh(solar) > 0 else None
    battery = battery if battery is not None and np.nan_to_num(battery).any() else None
    if (solar is None and battery is None) or parts.is_export_only or not ledger.sums["used"]:
        return None
    flows = _flows(parts, ledger, solar, battery)
    sums = flows.sum()
    is_timed = (ledger.home["known_s"] > ledger.home["untimed_s"]).to_numpy()
    hours = ledger.wall.hour[is_timed]
    by_hour = flows[is_timed].groupby(hours).sum().div(ledger.home["known_s"][is_timed].groupby(hours).sum(), axis=0)
    is_read = ledger.home["known_s"].to_numpy() > 0
    by_month = flows[is_read].groupby(ledger.wall[is_read].to_period("M")).sum()
    # In a gap of the mains, what became of the generation is unknown.
    has_solar, kept_kwh = sums["generation_kwh"] > 0, generation_figures(parts)["self_consumed_kwh"]
    return {
        "is_estimate": grid.solar_estimate is not None,
        "self_consumption": _share(kept_kwh / sums["generation_kwh"]) if has_solar else None,
        "self_sufficiency": _share(1 - ledger.sums["imported"] / ledger.sums["used"]) if has_solar else None,
        "charged_kwh": None if battery is None else float(sums["charged_kwh"]),
        "discharged_kwh": None if battery is None else grid.kwh(np.maximum(battery, 0)),
        **_savings(parts, ledger, solar, battery),
        "average_day": _records(by_hour * HOUR_S, "hour", int) if len(by_hour) == 24 else None,
        "monthly": _records(by_month, "month", str),
    }


def _share(value: float) -> float:
    return float(np.clip(value, 0, 1))


def _records(table: pd.DataFrame, key: str, label: type) -> list[dict[str, Any]]:
    return [
        {key: label(index), **dict(zip(map(str, table), row, strict=True))}
        for index, row in zip(table.index, table.to_numpy().tolist(), strict=True)
    ]


def _by_slot(watts: Floats, parts: Parts, ledger: Ledger) -> Doubles:
    """The kWh of `watts` in each slot, where the home's use is known."""
    known = np.where(np.isnan(parts.used), np.float32(np.nan), watts)
    return kwh_between(parts.recording, known, ledger.seconds, ledger.seconds + SLOT_S)[0]


def _flows(parts: Parts, ledger: Ledger, solar: Floats | None, battery: Floats | None) -> pd.DataFrame:
    """kWh by slot. The three `from_` columns add up to the home's use."""
    grid, nothing = parts.recording, np.zeros(len(parts.used), np.float32)
    given = nothing if battery is None else np.nan_to_num(battery)
    from_grid = np.minimum(grid.imported, parts.used)
    from_battery = np.clip(given, 0, parts.used - from_grid)
    watts = {
        "generation_kwh": nothing if solar is None else solar,
        "from_solar_kwh": parts.used - from_grid - from_battery,
        "from_battery_kwh": from_battery,
        "from_grid_kwh": from_grid,
        "charged_kwh": np.maximum(-given, 0),
        "export_kwh": grid.exported,
    }
    return pd.DataFrame({name: _by_slot(flow, parts, ledger) for name, flow in watts.items()}, ledger.wall)


def _savings(parts: Parts, ledger: Ledger, solar: Floats | None, battery: Floats | None) -> dict[str, float | None]:
    """What the array saved with no battery, and what the battery added. Both keep the home's use as it was."""
    savings: dict[str, float | None] = {"solar_saving": None, "battery_saving": None}
    # A day's totals do not say what would have been bought and sold without the battery.
    if ledger.cost is None or ledger.has_only_cost_bounds or (battery is not None and ledger.sums["untimed_s"]):
        return savings
    grid = parts.recording

    def bill(imported: Floats, exported: Floats) -> float:
        return ledger.cost_of(_by_slot(imported, parts, ledger), _by_slot(exported, parts, ledger))

    net = grid.mains if battery is None else grid.mains + np.nan_to_num(battery)
    if solar is not None and "mains_use" in grid.channels:
        # A use that is stated may show a battery that has no column.
        net = np.where(np.isnan(solar), net, parts.used - solar)
    # Separate registers show import and export within one row, which a net draw hides.
    both = np.minimum(grid.imported, grid.exported)
    without_battery = bill(np.maximum(net, 0) + both, np.maximum(-net, 0) + both)
    if solar is not None:
        savings["solar_saving"] = bill(parts.used, np.zeros_like(net)) - without_battery
    if battery is not None:
        savings["battery_saving"] = without_battery - bill(grid.imported, grid.exported)
    return savings
