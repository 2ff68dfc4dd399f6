"""On any report, every printed column adds up to its headline, and every sentence agrees with the tables."""

import html
import json
import re
from dataclasses import replace
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from wattsieve.appliances.simulator import simulate_home
from wattsieve.cli.report import print_parts
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.insights.tariffs.example_tariffs import example_tariff
from wattsieve.insights.tariffs.tariff import read_tariff
from wattsieve.insights.usage.parts import find_parts
from wattsieve.readings.sources import read_recording
from wattsieve.report.build import report_on

TARIFFS = (
    example_tariff("night"),
    example_tariff("seasonal"),
    "price = 0.24567",
    'currency = "JPY"\nprice = 31.5\nstanding_charge = 41.3\nexport_price = 16',
    'price = 0.3\nstanding_charge = 0.333\n[[bands]]\nprice = -0.07\nhours = "02:07-05:11"',
)
NUMBER = r"[−-]?[£$]?\d[\d,]*(?:\.\d+)?"


def numbers(text):
    return [Decimal(re.sub("[£$,]", "", n).replace("−", "-")) for n in re.findall(NUMBER, text.replace("<1%", "0%"))]


def total(cells):
    """A column's sum as (least, most). A cell holds nothing, one number, or two bounds."""
    found = [values for values in map(numbers, cells) if values]
    return sum(values[0] for values in found), sum(values[-1] for values in found)


def plain(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", re.sub("(?s)<button.*?</button>", "", markup))).split())


def between(page, tag, attributes=""):
    return re.findall(rf"(?s)<{tag}(?: {attributes or '[^>]*'})?>(.*?)</{tag}>", page)


def table(page, section):
    """The head, body and foot of a section's table, each as rows of text."""
    (markup,) = between(page, "section", f'id="{section}"')
    return [
        [[plain(cell) for cell in between(row, "t[hd]")] for row in between("".join(between(markup, part)), "tr")]
        for part in ("thead", "tbody", "tfoot")
    ]


def columns(head, rows):
    return dict(zip(head[0], zip(*rows, strict=True), strict=True))


def check_figures(figures):
    json.dumps(figures, allow_nan=False)
    parts, excess = figures["appliances"].values(), figures["excess"] or {"kwh": 0, "cost": 0}
    if figures["total_kwh"] is not None:
        assert sum(part["kwh"] for part in parts) - excess["kwh"] == approx(figures["total_kwh"], rel=1e-5)
    if figures["cost"] is not None:
        assert sum(part["cost"] for part in parts) - excess["cost"] == approx(
            figures["tariff"]["import_cost"], 1e-5, 1e-9
        )
        least, most = figures["cost_range"] or [figures["cost"]] * 2
        assert least - 1e-6 <= figures["cost"] <= most + 1e-6
    for rows in (figures["daily"], figures["monthly"]):
        for key in ("total_kwh", "export_kwh", "cost", "missing_hours"):
            assert figures[key] is None or sum(row.get(key) or 0 for row in rows) == approx(figures[key])
    assert sum(gap["hours"] for gap in figures["gaps"]) <= figures["missing_hours"] + 1e-6
    covered_hours = sum(period["hours"] for period in figures["periods"])
    assert figures["known_days"] * 24 + figures["missing_hours"] == approx(covered_hours)
    for peak in figures["peaks"] if parts else ():
        assert sum(peak["appliances"].values()) >= peak["watts"] * 0.9999


def check_columns(page, figures):
    headline = {plain(key): plain(value) for key, value in zip(between(page, "dt"), between(page, "dd"), strict=True)}
    kwh = next(iter(headline.values()))
    cost = headline.get("cost") or headline.get("estimated cost")
    charted = "export_kwh" if figures["total_kwh"] is None else "total_kwh"
    assert float(numbers(kwh)[0]) == approx(figures[charted], abs=0.051)
    if figures["cost"] is not None:
        assert [float(number) for number in numbers(cost)] == approx([figures["cost"]], abs=0.0051)
    head, body, foot = table(page, "days")
    months = columns(head, body)
    assert total(months["kWh"]) == total([kwh])
    assert "Cost" not in months or total(months["Cost"]) == total([cost])
    for key, (printed,) in columns(head, foot).items() if foot else ():
        assert key in ("Month", "kWh a day") or total(months[key]) == total([printed])
    if cost:
        _, body, foot = table(page, "cost")
        assert total(row[1] for row in body) == total([foot[0][1]]) == total([cost])
        bands = [(numbers(words), numbers(paid)) for words, paid in body if " kWh at " in words]
        assert float(sum(energy for (energy, *_), _ in bands)) == approx(figures["import_kwh"], abs=0.051)
        for (energy, *prices), paid in bands:
            slack = Decimal("0.1") * max(map(abs, prices)) + Decimal("0.02")
            assert energy * prices[0] - slack <= paid[0] <= paid[-1] <= energy * prices[-1] + slack
    if len(figures["appliances"]) > 1:
        head, body, foot = table(page, "shares")
        shares, whole = columns(head, body), columns(head, foot)
        assert total(shares["kWh"]) == total(whole["kWh"]) == total([kwh])
        assert total(shares["Share"]) == total(whole["Share"])
        assert "Cost" not in shares or total(shares["Cost"]) == total(whole["Cost"]) == total([cost])
        for row, (name, part) in ((r, p) for r in body for p in figures["appliances"].items()):
            if row[0].lower() == name.replace("_", " "):
                assert (float(numbers(row[3])[0]), row[-1]) == (approx(part["kwh"], abs=0.1), part["verdict"])


def check_sentences(page, figures):
    text, days = plain(page), figures["known_days"]
    assert not re.search(r"\b(nan|None|inf)\b|[−-][£$]?0\.00\b", text)
    assert days > 6.8 or not re.search(r"a year (at|if)|\d a year", text)
    assert days > 0.8 or not re.search(r"\d kWh a day|day and night", " ".join(map(str, figures["findings"])))
    assert ("There are no gaps" in text) == (figures["missing_hours"] == 0)
    assert all(part["reason"] in text for part in figures["appliances"].values() if part["reason"])
    for finding in figures["findings"]:
        headline, detail = finding["headline"], finding["detail"]
        (section,) = map(plain, between(page, "section", f'id="{finding["section"]}"'))
        assert f"{headline} {detail}" in text
        unhedged = re.sub(r"^What looks like (an electric |an? )?", "The ", headline).replace(" or freezer", "")
        if found := re.fullmatch(r"The (.*) (?:took (\S+) of|leads in) .*", unhedged):
            rows = [row for row in table(page, "shares")[1] if row[-1]]
            (row,) = (row for row in rows if row[0].lower() == found[1])
            rivals = rows if "named here" in detail else [row for row in rows if row[-1] != "unreliable"]
            assert row[-1] != "unreliable"
            assert numbers(row[3]) == max(numbers(rival[3]) for rival in rivals)
            assert (found[2] or row[2], numbers(detail)) == (row[2], numbers(" ".join(row[3:-1])))
        elif found := re.fullmatch(r"(.*) is on day and night", headline):
            assert f"Always on: {found[1]}" in section
            assert f"kWh, {detail.split()[2]} of the total" in section
            assert figures["always_on"]["kwh"] <= figures["total_kwh"] * 1.000001
        elif found := re.fullmatch(r"Your highest .* was (.*)", headline):
            head, body, _ = table(page, "habits")
            span = f"{head[0][0]} {body[0][0]}".removeprefix("Reading ")
            assert (found[1], detail) == (body[0][1], f"That was the mean over {span}.")
            assert figures["peaks"][0]["watts"] == max(peak["watts"] for peak in figures["peaks"])
        elif finding["section"] == "advice":
            assert headline in section
            assert detail in section
        elif finding["section"] == "solar":
            assert f"It {headline.removeprefix('Solar ')}" in section
            assert all(sentence in section for sentence in detail.split(". "))
        elif headline.startswith("You exported") and figures["total_kwh"] is not None:
            assert float(numbers(headline)[0]) == approx(figures["export_kwh"], abs=0.06)
        elif finding["section"] == "data":
            assert numbers(headline)[0] == approx(round(100 * (1 - figures["coverage"])), abs=1)
            assert f"Gaps add up to {detail.partition(': ')[2]}" in section
        elif found := re.fullmatch(r"Your best day was (.*)", headline):
            sent = {day["date"]: day["export_kwh"] or 0 for day in figures["daily"]}
            assert sent[str(pd.Timestamp(found[1]).date())] == max(sent.values())
        elif finding["section"] == "days":
            _, body, foot = table(page, "days")
            whole = (foot or body)[0]
            assert (numbers(headline), numbers(detail)[:1]) == (
                numbers(whole[4]) or numbers(whole[3]),
                numbers(whole[3]),
            )
        else:
            assert f"{headline} {detail}" in section
    if (shifting := figures["shifting"]) and shifting["moves"]:
        assert all(figures["appliances"][name]["verdict"] != "unreliable" for name in shifting["appliances"])
        (advice,) = map(plain, between(page, "section", 'id="advice"'))
        each = re.findall(rf"That would have saved (?:an estimated )?({NUMBER})", advice)
        whole = re.findall(rf"Moving (?:both|all \d+) would have saved ({NUMBER})", advice)
        assert total(each) == total(whole if len(each) > 1 else each[:1])
        assert not re.search(r"have saved [£$]?0\.00 ", text)


def check_terminal(printed, figures):
    rows = {name: rest for name, _, rest in (line.strip().partition("  ") for line in printed.splitlines()[2:]) if rest}
    if "total" in rows and len(figures["appliances"]) > 1:
        above = [numbers(rest) for rest in list(rows.values())[: list(rows).index("total")]]
        sums = [sum(column) for column in zip(*above, strict=True)]
        assert sums == numbers(rows["total"])[: len(sums)]
    assert all(part["reason"] in printed for part in figures["appliances"].values() if part["reason"])
    if "bill" in rows:
        charges = [rows[name].strip().partition("  ")[2] for name in ("total", "exported") if name in rows]
        assert total([*charges, rows["standing charge"]]) == total([rows["bill"]])


@pytest.fixture
def check(tmp_path, capsys):
    def check(parts, tariff):
        (tmp_path / "tariff.toml").write_text(tariff or "", encoding="utf-8")
        report = report_on(parts, tariff and read_tariff(tmp_path / "tariff.toml"), "")
        report.write_page(tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text(encoding="utf-8").partition("<body>")[2].partition("<script")[0]
        print_parts(report.figures)
        check_figures(report.figures)
        check_columns(page, report.figures)
        check_sentences(page, report.figures)
        check_terminal(capsys.readouterr().out, report.figures)

    return check


@pytest.fixture(scope="module")
def weeks():
    return simulate_home(40, period_s=60, seed=2)


def simulated_parts(weeks, random):
    """A stretch of the simulated home at some period, with some of the flaws that real readings have."""
    factor = int(random.choice([1, 1, 1, 5, 5, 15, 60, 180, 1440, 10080]))
    rows = max(int(random.choice([7, 200, 1440, 3000, 11000, 40000])), 3 * factor)
    first = int(random.integers(len(weeks) - rows))
    home = replace(weeks.rows(first, first + rows), zone=str(random.choice(["UTC", "Europe/London", "Asia/Kathmandu"])))
    channels = {name: np.nan_to_num(watts) for name, watts in home.channels.items()}
    has = dict(zip(("sun", "solar", "gaps", "excess", "circuit", "slow", "skip"), random.random(7) < 0.3, strict=True))
    if has["circuit"]:
        channels["kitchen"] = channels["kettle"] + channels["dishwasher"] + 20
    if has["excess"]:
        channels["pump"] = random.uniform(0, 900, rows).astype(np.float32)
    if has["sun"]:
        sun = np.maximum(-2500 * np.cos(2 * np.pi * home.seconds / DAY_S), 0).astype(np.float32)
        channels |= {"mains": channels["mains"] - sun} | ({"solar": sun} if has["solar"] else {})
    for name in ("mains", "kettle", "fridge") if has["gaps"] else ():
        start = int(random.integers(1, rows))
        channels[name][start : start + int(random.integers(rows // 2))] = np.nan
    kind = random.choice(["submeters", "model", "export", "no mains"], p=[0.4, 0.4, 0.1, 0.1])
    if kind == "export":
        channels = {"mains_export": np.maximum(-channels["mains"], 0)}
    elif kind == "no mains":
        channels = {name: channels[name] for name in home.appliances}
    home = home.with_channels(channels).coarsened(factor)
    if has["slow"] and kind == "model" and not home.is_coarse:
        home.mains[: len(home) // 2] = home.mains[0]
        home = replace(home, coarse_spans=((home.start_s, int(home.time_of(len(home) // 2))),))
    elif has["skip"]:
        later = home.rows(len(home) // 2, len(home))
        skipped_s = (int(random.choice([3, 70, 9000])) * DAY_S // home.period_s + 1) * home.period_s
        home = Recording.joined([home.rows(0, len(home) // 2), replace(later, start_s=later.start_s + skipped_s)])
    parts = find_parts(home)
    return as_estimates(parts, random) if kind == "model" and not home.is_coarse else parts


def as_estimates(parts, random):
    """The submeters, as a model would give them: within the home's use, and unknown where that cannot be split."""
    used = parts.recording.without_coarse_rows(parts.recording.consumption)
    known = {name: np.nan_to_num(watts).clip(0) for name, watts in parts.watts.items()}
    scale = np.minimum(used / np.maximum(sum(known.values()), 1e-3), 1)
    verdicts = {name: str(random.choice(["good", "rough", "unreliable"])) for name in known}
    return replace(
        parts,
        watts={name: watts * scale for name, watts in known.items()},
        verdicts=verdicts,
        reasons={name: f"Why the {name} is <{verdict}>." for name, verdict in verdicts.items() if verdict != "good"},
        circuits={},
        model=SimpleNamespace(engine=SimpleNamespace(deciding_rules=dict, explainers=dict), checks={}, routes=[None]),
    )


@pytest.mark.parametrize("seed", range(60))
def test_simulated_reports(check, weeks, seed):
    random = np.random.default_rng(seed)
    check(simulated_parts(weeks, random), (None, *TARIFFS)[random.integers(len(TARIFFS) + 1)])


def test_a_trained_models_report(check, home, model):
    check(find_parts(home, model), TARIFFS[0])


@pytest.mark.parametrize(
    "name",
    [
        "homes/ukdale2_6s.parquet",
        "homes/ukdale3_6s.parquet",
        "homes/ideal65_60s.parquet",
        "homes/refit_days/refit3_8s.parquet",
        "meters/ausgrid12_30min.parquet",
        "formats/exports/emporia_1min.csv",
        "formats/exports/dsmr_hourly.csv",
    ],
)
def test_real_reports(check, data, name):
    check(find_parts(read_recording(data / name)), TARIFFS[1])
