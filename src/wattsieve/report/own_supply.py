"""Solar and a battery, in sentences and as charts."""

import math
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.report.formatting import amount, duration, money, percent

Figures = dict[str, Any]
# Each flow's label, its colour's variable, and whether it is drawn above the axis.
_FLOWS = {
    "from_solar_kwh": ("Used from the sun", "series-2", True),
    "from_battery_kwh": ("Used from the battery", "series-3", True),
    "from_grid_kwh": ("Used from the grid", "series-1", True),
    "charged_kwh": ("Into the battery", "series-4", False),
    "export_kwh": ("Exported", "series-5", False),
}
_MOST_MONTHS, _MOST_LABELS, _TICKS = 24, 8, 5
# A smaller share of all flows is rounding.
_VISIBLE = 1e-4


def supply_sentences(figures: Figures, with_self_sufficiency: bool = True) -> list[str]:
    """What the array and then the battery did and saved. Empty for a home with neither."""
    if not (supply := figures["own_supply"]):
        return []
    about, sentences = "about " * supply["is_estimate"], []

    def saved(key: str, subject: str, verb: str, more: str = "") -> str:
        if (saving := supply[key]) is None:
            return ""
        figure = money(abs(saving), figures["tariff"]["currency"], 0 if about and abs(saving) >= 10 else 2)
        words = (
            f"{verb} {'an estimated ' * supply['is_estimate']}{figure}" if saving >= 0 else f"cost you {about}{figure}"
        )
        return f" {subject} {words} in {duration(figures['known_days'] * 24)}{more}."

    if supply["self_consumption"] is not None:
        sentences.append(
            f"Your solar generated {'an estimated ' * supply['is_estimate']}{amount(figures['generation_kwh'])} kWh. "
            f"You kept {about}{percent(supply['self_consumption'])} of it (self-consumption), "
            f"and exported {amount(figures['export_kwh'])} kWh."
            + f" It met {about}{percent(supply['self_sufficiency'])} of your use (self-sufficiency)."
            * with_self_sufficiency
            + saved("solar_saving", "The array", "saved", ", export credit included" * _has_credit(figures))
        )
    if supply["charged_kwh"] is not None:
        sentences.append(
            f"Your battery took in {amount(supply['charged_kwh'])} kWh, "
            f"and gave out {amount(supply['discharged_kwh'])} kWh."
            + saved("battery_saving", "It", "saved" if supply["solar_saving"] is None else "saved a further")
        )
    return sentences


def _has_credit(figures: Figures) -> bool:
    return bool(figures["tariff"] and figures["tariff"]["export_credit"])


def supply_charts(figures: Figures) -> list[dict[str, Any]]:
    """The charts of an average day and of the latest months, as far as the readings give them."""
    if not (supply := figures["own_supply"]):
        return []
    months, charts = supply["monthly"][-_MOST_MONTHS:], []
    totals = pd.DataFrame(supply["monthly"])[list(_FLOWS)].sum()
    keys = [key for key in _FLOWS if totals[key] > _VISIBLE * totals.sum()]
    if day := supply["average_day"]:
        charts.append(_chart("An average day", "Hour", [f"{row['hour']:02d}:00" for row in day], day, keys))
    if len(months) > 1 or not day:
        charts.append(
            _chart(
                "By month", "Month", [f"{pd.Period(row['month']).strftime('%b %Y')}" for row in months], months, keys
            )
        )
    return charts


def _chart(title: str, heading: str, labels: list[str], rows: list[Figures], keys: list[str]) -> dict[str, Any]:
    """Stacked bars. Each `top`, `height` and tick's `at` is a share of the plot's height, from its top."""
    kwh = np.array([[max(row[key], 0) for key in keys] for row in rows])
    is_above = np.array([_FLOWS[key][2] for key in keys])
    above, below = np.cumsum(kwh * is_above, axis=1), np.cumsum(kwh * ~is_above, axis=1)
    least_step = max(above.max() + below.max(), 1e-3) / _TICKS
    decade = 10 ** math.floor(math.log10(least_step))
    step = next(decade * times for times in (1, 2, 5, 10) if decade * times >= least_step)
    highest, lowest = max(math.ceil(above.max() / step), 1), -math.ceil(below.max() / step)
    span = (highest - lowest) * step
    tops = (highest * step - np.where(is_above, above, kwh - below)) / span
    return {
        "title": title,
        "heading": heading,
        "flows": [{"label": _FLOWS[key][0], "colour": f"var(--{_FLOWS[key][1]})"} for key in keys],
        "ticks": [
            {"label": f"{abs(n) * step:,g}", "at": (highest - n) * step / span} for n in range(lowest, highest + 1)
        ],
        "label_every": math.ceil(len(rows) / (_MOST_LABELS if len(labels[0]) < 6 else _MOST_LABELS // 2)),
        "bars": [
            {"label": label, "kwh": values, "tops": top, "heights": [value / span for value in values]}
            for label, values, top in zip(labels, kwh.tolist(), tops.tolist(), strict=True)
        ],
    }
