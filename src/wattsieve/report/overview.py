"""A report at the prompt and in a notebook."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wattsieve.core import plots
from wattsieve.core.clock import date_text
from wattsieve.core.overview import Overview
from wattsieve.core.recording import REMAINDER
from wattsieve.report.formatting import duration, part_name
from wattsieve.report.page import energy_bars
from wattsieve.report.tables import Tables, charge_words, range_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def part_rows(figures: dict[str, Any], currency: str | None = None) -> list[list[str]]:
    """The name, kWh, cost and verdict of each part, then of the totals. `currency` is as for `Tables`."""
    tables, parts = Tables(figures, currency), figures["appliances"]
    reworded = [part["behind"] for part in parts.values() if part["behind"]]
    reworded += [name for name, part in parts.items() if part["season_assumed"]]
    labels = {name: part_name(name, parts) for name in reworded}
    cells = [
        [labels.get(row.name, row.name), row.kwh, row.cost, parts.get(row.name, {}).get("verdict", "")]
        for row in tables.parts
    ]
    if figures["total_kwh"] is not None:
        cells.append(["total", tables.total.kwh, tables.total.cost, ""])
    if figures["export_kwh"] or figures["total_kwh"] is None:
        cells.append(["exported", tables.export.kwh, tables.export.cost, ""])
    if figures["tariff"] and figures["total_kwh"] is not None:
        cells += [["standing charge", "", tables.standing, ""], ["bill", "", tables.bill, ""]]
    return cells


def caveats(figures: dict[str, Any]) -> list[str]:
    """Sentences on what the totals include, and what they leave out."""
    gaps = figures["missing_hours"] and f"Gaps of {duration(figures['missing_hours'])} in all are not in these totals."
    return [words for words in (charge_words(figures), range_words(figures), gaps) if words]


def overview(figures: dict[str, Any]) -> Overview:
    """The table of parts, the findings and the caveats."""
    last = (pd.Timestamp(figures["end"]) - pd.Timedelta(seconds=1)).isoformat()
    table = pd.DataFrame(part_rows(figures), columns=["part", "kWh", "cost", "verdict"]).set_index("part")
    findings = [f"{one['headline']}. {one['detail']}" for one in figures["findings"]]
    heading = f"Report on {date_text(figures['start'])} to {date_text(last)}, in {figures['zone']}"
    return Overview(heading, table.rename_axis(None), [*findings, *caveats(figures)])


def plot_energy(figures: dict[str, Any], ax: "Axes | None") -> "Axes":
    """The page's bars of energy, on Matplotlib's axes."""
    parts = figures["appliances"]
    names = sorted(parts.keys() - {REMAINDER}, key=lambda name: (-parts[name]["kwh"], name))[: plots.MOST_COLOURS]
    rest = "everything else" if names else "exported" if figures["total_kwh"] is None else "whole home"
    bars, labels = (
        energy_bars(figures, names),
        [f"{part_name(name, parts)} ({parts[name]['verdict']})" for name in names],
    )
    # Days between two spans of readings have no row.
    periods = pd.PeriodIndex(bars["labels"], freq=bars["unit"][0].upper())
    every = pd.period_range(periods[0], periods[-1] + 1)
    kwh = pd.DataFrame(np.transpose(bars["kwh"]), periods, [*labels, rest]).reindex(every[:-1])
    axes = ax or plots.panels(1, 3.4)[0]
    plots.stack(axes, every.to_timestamp().tz_localize("UTC"), kwh, rest)
    axes.set_xlabel(f"Date in {figures['zone']}")
    plots.finish(axes, "Gaps in the readings are left out" if figures["missing_hours"] else "", f"kWh a {bars['unit']}")
    return axes
