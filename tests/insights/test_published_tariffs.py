import json

import numpy as np
import pandas as pd
import pytest

from wattsieve.core.errors import InputError
from wattsieve.insights.tariffs.loading import tariff_for
from wattsieve.insights.usage.ledger import make_ledger
from wattsieve.insights.usage.parts import Parts
from wattsieve.readings.options import ReadOptions

EVENINGS = [[0] * 18 + [1] * 6] * 12
RATE = {
    "utility": "Example Power",
    "name": "Homes",
    "energyratestructure": [[{"rate": 0.1, "adj": 0.01, "unit": "kWh"}], [{"rate": 0.3}]],
    "energyweekdayschedule": EVENINGS,
    "energyweekendschedule": [[0] * 24] * 12,
    "demandrateunit": "hp",
    "demandratchetpercentage": [0] * 12,
    "coincidentratestructure": [[{"rate": 0}]],
}
# April 2023 has 20 weekdays, so 120 of its 720 hours are dear.
ENERGY = 600 * 0.11 + 120 * 0.3
TIER = {"rate": 0.1, "max": 10, "unit": "kWh daily"}


def cost(recording, path):
    tariff = tariff_for(path, recording, ReadOptions())
    return make_ledger(Parts(recording, recording.imported, {}, {}), tariff).total_cost


@pytest.fixture
def april(made, written):
    def april(content, watts=(1000,) * 2880):
        return cost(made("2023-04-01", 900, mains=watts), written(json.dumps(content), "rate.json"))

    return april


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({}, ENERGY),
        ({"fixedchargefirstmeter": 9}, ENERGY + 9),
        ({"fixedmonthlycharge": 9}, ENERGY + 9),
        ({"fixedchargefirstmeter": 0.5, "fixedchargeunits": "$/day"}, ENERGY + 15),
        ({"fixedchargefirstmeter": 120, "fixedchargeunits": "$/year"}, ENERGY + 10),
        ({"mincharge": 5, "minchargeunits": "$/day"}, 150),
        ({"mincharge": 2400, "minchargeunits": "$/year"}, 200),
        ({"fueladjustmentsmonthly": [9, 9, 9, 0.02] + [0] * 8}, ENERGY + 14.4),
        ({"energyratestructure": [[TIER, {"rate": 0.2, "max": 11}]] * 2}, 30 + 84),
        ({"flatdemandstructure": [[{"rate": 9}], [{"rate": 3, "adj": 1}]], "flatdemandmonths": [0, 1] * 6}, ENERGY + 4),
        (
            {"demandratestructure": [[{"rate": 2}], [{"rate": 8, "max": 0.5}, {"rate": 10}]], "demandrateunit": "kW"}
            | {"demandweekdayschedule": EVENINGS, "demandweekendschedule": EVENINGS},
            ENERGY + 2 + 9,
        ),
    ],
)
def test_openei_rates(april, more, expected):
    assert april(RATE | more) == april({"items": [RATE | more]}) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rule", "sell", "expected"),
    [
        ("Net Metering", 0, 36),
        (None, 0, 36),
        (None, 0.04, 72 - 14.4),
        ("Net Billing Instantaneous", 0.04, 72 - 14.4),
        ("Net Billing Hourly", 0.04, 36),
    ],
)
def test_openei_rules_for_export(april, rule, sell, expected):
    rate = {"energyratestructure": [[{"rate": 0.1, "sell": sell}]], "dgrules": rule}
    assert april(rate, [2000, -1000] * 1440) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (RATE | {"lookbackPercent": 0.6}, "lookbackpercent"),
        (RATE | {"demandratchetpercentage": [0.5] * 12}, "demandratchetpercentage"),
        (RATE | {"coincidentratestructure": [[{"rate": 4}]]}, "coincidentratestructure"),
        (RATE | {"demandratestructure": [[{"rate": 4}]]}, "demand charges in 'hp'"),
        (RATE | {"energyratestructure": [[TIER | {"unit": "kWh/kW"}, {"rate": 0.2}]] * 2}, "kWh/kW"),
        (RATE | {"energyratestructure": [[TIER, {"rate": 0.2}], [{"rate": 0.3}]]}, "different tiers"),
        (RATE | {"energyratestructure": [[{"rate": 0.1}], [{"unit": "kWh"}]]}, "period 1 of .* no `rate`"),
        (RATE | {"energyratestructure": [[{"rate": 0.1}]]}, "energyweekdayschedule"),
        (RATE | {"energyweekendschedule": [[0] * 24, [0]]}, "12 × 24"),
        (RATE | {"fixedchargeunits": "$/week"}, "fixedchargeunits"),
        (RATE | {"dgrules": "Buy All Sell All"}, "Buy All Sell All"),
        ({"energyratestructure": [[TIER | {"sell": 0.1}, {"rate": 0.2}]]}, "sell rates that differ by tier"),
        ({"items": [RATE, RATE]}, "2 rates"),
        ({"items": [{"label": "a1", "name": "Homes"}]}, "detail=full"),
        ({"items": []}, "neither"),
        ({"error": {"code": "API_KEY_MISSING"}}, "neither"),
    ],
)
def test_openei_features_that_are_not_supported_are_named(april, content, words):
    with pytest.raises(InputError, match=words):
        april(content, [2000, -1000] * 10)


def in_bulk_layout(rate):
    """`RATE` with a flat demand charge, as the database's download has it."""
    return {
        "_id": {"$oid": "a1"},
        "utilityName": rate["utility"],
        "rateName": rate["name"],
        "energyRateStrux": [{"energyRateTiers": tiers} for tiers in rate["energyratestructure"]],
        "energyWeekdaySched": rate["energyweekdayschedule"],
        "energyWeekendSched": rate["energyweekendschedule"],
        "flatDemandStrux": [{"flatDemandTiers": [{"rate": 4}]}],
        "flatDemandMonths": [0] * 12,
        "fixedChargeFirstMeter": 0.5,
        "fixedChargeUnits": "$/day",
    }


def test_a_rate_from_openeis_bulk_download(april):
    rate = in_bulk_layout(RATE)
    assert april(rate) == april([rate]) == pytest.approx(ENERGY + 4 + 15)
    demand = {"demandRateStrux": [{"demandRateTiers": [{"rate": price}]} for price in (0, 7)]}
    demand |= {"demandWeekdaySched": EVENINGS, "demandWeekendSched": EVENINGS}
    assert april(rate | demand) == pytest.approx(april(rate) + 7)
    for content, words in (
        (rate | {"flatDemandUnits": "kVA"}, "kVA"),
        (rate | {"coincidentRateStrux": [{"coincidentRateTiers": [{"rate": 4}]}]}, "coincident"),
        ([rate, rate], "2 rates: 'Homes"),
    ):
        with pytest.raises(InputError, match=words):
            april(content)


@pytest.mark.parametrize(("quotes", "space", "end"), [("“”", " ", "\n"), ("‘’", "\u00a0", "\r\n"), ('""', " ", "\r")])
def test_a_toml_tariff_from_a_word_processor(made, tmp_path, quotes, space, end):
    lines = ["price = 0.3", "[[bands]]", "price = −0.1", f"hours = {quotes[0]}00:00–06:00{quotes[1]}"]
    (path := tmp_path / "typed.toml").write_bytes(end.join(lines).replace(" ", space).encode())
    assert cost(made("2023-04-01", 3600, mains=[1000] * 24), path) == pytest.approx(18 * 0.3 - 6 * 0.1)


def test_a_valid_tariff_keeps_the_quotes_in_its_name(made, written):
    path = written('name = "The “Go” tariff"\nprice = 0.3')
    assert tariff_for(path, made("2023-04-01", 3600, mains=[1000] * 24), ReadOptions()).name == "The “Go” tariff"


def test_a_toml_tariff_can_name_a_rate_and_change_it(made, written):
    written(json.dumps(RATE | {"fixedchargefirstmeter": 9}), "rate.json")
    path = written('price = "rate.json"\nstanding_charge = 1')
    assert cost(made("2023-04-01", 3600, mains=[1000] * 720), path) == pytest.approx(ENERGY + 39)


@pytest.fixture
def agile():
    """Newest first, across the night when the clocks go back."""
    starts = pd.date_range("2023-10-28 23:00", periods=10, freq="30min", tz="UTC")
    rows = pd.DataFrame({"value_exc_vat": np.arange(10) * 4.0 - 4, "value_inc_vat": np.arange(10) * 4.2 - 4.2})
    times = {"valid_from": starts, "valid_to": starts + pd.Timedelta("30min")}
    return rows.assign(**times, payment_method=None)[::-1]


def test_octopus_prices_as_they_come(made, written, agile):
    watts = np.arange(10) * 300 + 100
    home = made("2023-10-29", 1800, "Europe/London", mains=watts)
    expected = (watts / 2000 * agile["value_inc_vat"][::-1]).sum() / 100
    rows = json.loads(agile.to_json(orient="records", date_format="iso", date_unit="s"))
    local = {
        key: agile[key].dt.tz_convert(home.zone).dt.strftime("%d/%m/%Y %H:%M") for key in ("valid_from", "valid_to")
    }
    files = {
        "a.csv": agile.to_csv(index=False),
        "b.csv": agile[["valid_from", "value_inc_vat"]].to_csv(index=False),
        "c.csv": agile.assign(**local).to_csv(index=False),
        "d.csv": "".join(
            f"{start:%Y-%m-%dT%H:%M:%SZ},{start.tz_convert(home.zone):%H:%M},C,London,{pence}\n"
            for start, pence in agile[["valid_from", "value_inc_vat"]][::-1].to_numpy()
        ),
        "a.json": json.dumps({"count": 10, "next": None, "previous": None, "results": rows}),
        "b.json": json.dumps(rows),
        "c.json": json.dumps([{"results": rows[:6]}, {"results": rows[5:]}]),
        "a.toml": 'price = "a.json"',
    }
    assert [cost(home, written(text, name)) for name, text in files.items()] == pytest.approx([expected] * len(files))
    agile.to_parquet(parquet := written("", "a.parquet"))
    assert cost(home, parquet) == pytest.approx(expected)
    assert cost(home, written('currency = "p"\nprice = "a.csv"')) == pytest.approx(100 * expected)
    with pytest.raises(InputError, match="no price from Sun 29 Oct 2023, 03:00"):
        cost(home, written(json.dumps(rows[2:]), "short.json"))


def test_an_octopus_price_holds_until_its_end_or_for_good(made, written):
    home, row = made("2024-01-01", 3600, mains=[1000] * 48), {"valid_from": "2023-01-01T00:00:00Z", "valid_to": None}
    assert cost(home, written(json.dumps([row | {"value_inc_vat": 25}]), "a.json")) == pytest.approx(12)
    with pytest.raises(InputError, match="no price from Tue 2 Jan"):
        cost(home, written(json.dumps([row | {"value_inc_vat": 25, "valid_to": "2024-01-02T00:00:00Z"}]), "a.json"))
    both = [row | {"value_inc_vat": 25 + n, "payment_method": "NON_" * n + "DIRECT_DEBIT"} for n in (0, 1)]
    with pytest.raises(InputError, match="ways to pay"):
        cost(home, written(json.dumps(both), "a.json"))


def test_one_table_with_import_and_export_prices(made, written):
    header = "Period from,Period to,Agile Import price (p/kWh),Agile Export price (p/kWh)\n"
    written(header + "25/11/2023 00:00,25/11/2023 00:30,20,8\n25/11/2023 00:30,25/11/2023 01:00,30,10\n", "both.csv")
    home = made("2023-11-25", 1800, "Europe/London", mains=[2000, -2000])
    assert cost(home, written('price = "both.csv"\nexport_price = "both.csv"')) == pytest.approx(0.2 - 0.1)
