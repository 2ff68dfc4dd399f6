"""The HTML page: one file, with its scripts, styles and data inside."""

from functools import cache, partial
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from wattsieve.appliances.names import ALWAYS_ON, display_name, is_found_name
from wattsieve.core.arrays import Doubles, Ints
from wattsieve.core.clock import date_text, iso_time, time_text
from wattsieve.core.recording import DAY_S, REMAINDER
from wattsieve.insights.tariffs.calendar_ranges import WEEKDAYS
from wattsieve.insights.usage.ledger import Ledger
from wattsieve.insights.usage.parts import Parts
from wattsieve.insights.usage.totals import weekly_pattern
from wattsieve.report.change_words import ChangeWords
from wattsieve.report.comparison import comparison
from wattsieve.report.findings import saving_words
from wattsieve.report.formatting import alert_words, amount, duration, money, part_label, percent, power
from wattsieve.report.markup import import_map, prose
from wattsieve.report.own_supply import supply_charts, supply_sentences
from wattsieve.report.reasons import pack_reasons
from wattsieve.report.tables import Tables, charge_words, range_words
from wattsieve.report.timeline import pack_timeline
from wattsieve.training.labels.intervals import LONGEST_RUNS_S

COLOURS = tuple(f"var(--series-{number})" for number in range(1, 8))
REST_COLOUR = "var(--rest)"
_MOST_DAILY_BARS = 100
_MOST_CALENDAR_DAYS = 2 * 366


@cache
def template(name: str) -> jinja2.Template:
    """A template in `assets`, which escapes all text and has the report's formats as filters."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("wattsieve.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    formats = (amount, power, percent, duration, alert_words, date_text, time_text, display_name, prose)
    environment.filters.update({function.__name__: function for function in formats})
    environment.tests["found"] = is_found_name
    return environment.get_template(name)


def render_page(
    figures: dict[str, Any], parts: Parts, ledger: Ledger, runs: pd.DataFrame, train_command: str, banner: str = ""
) -> str:
    """The page's HTML. `train_command` is shown in the marking panel, and `banner` across the top."""
    label = partial(part_label, appliances=figures["appliances"])
    ranked = sorted(parts.watts, key=lambda name: -figures["appliances"][name]["kwh"])
    # More colours than these cannot be told apart, so charts count smaller appliances with the rest.
    drawn = ranked[: len(COLOURS)]
    colours = dict.fromkeys([*ranked, REMAINDER], REST_COLOUR) | dict(zip(drawn, COLOURS, strict=False))
    rest_label = label(REMAINDER) if ranked else "Exported" if parts.is_export_only else "Whole home"
    if len(ranked) > len(drawn):
        rest_label += ", with smaller appliances"
    if figures["unsplit"] and figures["unsplit"]["kwh"]:
        rest_label += ", or not split"
    data = {
        "parts": [{"label": label(name), "colour": colours[name]} for name in drawn],
        "rest": {"label": rest_label, "colour": REST_COLOUR if ranked else COLOURS[0]},
        "timeline": pack_timeline(parts, drawn, ledger.spans_s),
        "bars": energy_bars(figures, drawn),
        "calendar": _calendar(ledger) if ledger.timed_watts.count() else None,
        "reasons": pack_reasons(parts, drawn, runs),
        "longest_runs": LONGEST_RUNS_S,
    }
    return template("page.html").render(
        figures,
        banner=banner,
        label=label,
        train_command=train_command,
        parts=parts,
        dates=[span_dates(span_s, figures["zone"]) for span_s in ledger.spans_s],
        all_dates=span_dates(ledger.spans_s.ravel()[[0, -1]], figures["zone"]),
        is_hourly=not ledger.sums["untimed_s"],
        colours=colours,
        alike_reasons=_alike_reasons(figures["appliances"], ranked),
        rules=parts.model.engine.deciding_rules() if parts.model else {},
        rule_methods=_rule_methods(parts),
        tables=Tables(figures),
        data=data,
        import_map=import_map(),
        patterns=_patterns(ledger, [name for name in colours if name != ALWAYS_ON]) if data["calendar"] else {},
        weekdays=WEEKDAYS,
        typical_runs=_typical_runs(runs),
        money=partial(money, currency=figures["tariff"]["currency"] if figures["tariff"] else ""),
        supply_charts=supply_charts(figures),
        change_words=ChangeWords(figures),
        supply_sentences=supply_sentences(figures),
        range_words=range_words(figures),
        charge_words=charge_words(figures),
        comparison=comparison(figures),
        saving_words=partial(saving_words, figures=figures),
        asset=lambda name: (files("wattsieve.report") / "assets" / name).read_text(encoding="utf-8"),
    )


def span_dates(span_s: Ints, zone: str) -> str:
    """The first and last local date of a (start, end) in Unix time."""
    return " to ".join(dict.fromkeys(date_text(iso_time(second, zone)) for second in (span_s[0], span_s[1] - 1)))


def _rule_methods(parts: Parts) -> list[str]:
    """What part the model's rules take in its estimates, in words."""
    explainers = parts.model.engine.explainers() if parts.model else {}
    return list(dict.fromkeys(one.words for one in explainers.values() if one.fire))


def _alike_reasons(appliances: dict[str, Any], names: list[str]) -> list[list[str]]:
    """Those of `names` that have a reason for their verdict, grouped so that each reason is given once."""
    groups: dict[tuple[str, str], list[str]] = {}
    for name in names:
        if reason := appliances[name]["reason"]:
            groups.setdefault((appliances[name]["verdict"], reason), []).append(name)
    return list(groups.values())


def energy_bars(figures: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """The kWh of `names` and then of the rest, by day or by month."""
    total = "export_kwh" if figures["total_kwh"] is None else "total_kwh"
    is_daily = len(figures["daily"]) <= _MOST_DAILY_BARS and figures["period_s"] <= DAY_S
    key, rows = ("date", figures["daily"]) if is_daily else ("month", figures["monthly"])
    kwh = np.array([[row["appliances"][name] or 0 for row in rows] for name in names]).reshape(len(names), len(rows))
    rest = np.maximum([row[total] or 0 for row in rows] - kwh.sum(axis=0), 0)
    return {
        "unit": "day" if is_daily else "month",
        "labels": [row[key] for row in rows],
        "kwh": np.vstack([kwh, rest]).round(3).tolist(),
        "used": [row[total] and round(row[total], 3) for row in rows],
        "missing": [round(row["missing_hours"], 2) for row in rows],
        "unknown": [[row["appliances"][name] is None for row in rows] for name in names],
    }


def _calendar(ledger: Ledger) -> dict[str, Any]:
    """Mean watts, as hours of the day × dates."""
    is_covered = ledger.home["span_s"].to_numpy() > 0
    wall = ledger.wall[is_covered]
    hourly = ledger.timed_watts[is_covered].groupby([wall.hour, wall.normalize()]).mean()
    table = hourly.unstack().reindex(range(24))
    known = np.flatnonzero(table.count())
    table = table.iloc[:, known[0] : known[-1] + 1].iloc[:, -_MOST_CALENDAR_DAYS:]
    return {
        "dates": [str(date)[:10] for date in table.columns],
        "watts": _rounded(table.to_numpy()),
        # One unusual hour would wash out all the rest.
        "top": max(float(hourly.quantile(0.99)), 1.0),
    }


def _patterns(ledger: Ledger, names: list[str]) -> dict[str, dict[str, Any]]:
    """For each part, the highest hour's watts, and weekdays × hours as a percentage of it. None is no reading."""
    pattern = weekly_pattern(ledger).clip(lower=0)
    tops = {name: top for name in names if (top := float(pattern[name].max())) >= 0.5}
    days = {name: _rounded(100 * pattern[name].to_numpy().reshape(7, 24) / top) for name, top in tops.items()}
    return {name: {"top": top, "days": days[name]} for name, top in tops.items()}


def _rounded(table: Doubles) -> list[list[int | None]]:
    return [[None if np.isnan(value) else round(value) for value in row] for row in table.tolist()]


def _typical_runs(runs: pd.DataFrame) -> dict[str, list[int]]:
    """The start and end of each appliance's median run, weighted by energy so that stray blips do not count."""
    by_appliance = runs.sort_values("kwh").groupby("appliance")
    middles = {name: own[own["kwh"].cumsum() >= own["kwh"].sum() / 2].iloc[0] for name, own in by_appliance}
    return {str(name): [int(run["start_s"]), int(run["end_s"])] for name, run in middles.items()}
