import re

import pytest
from pytest import approx

from wattsieve import InputError
from wattsieve.report.build import make_report

NIGHT = '\n[[bands]]\nhours = "00:00-12:00"\nprice = '


@pytest.fixture
def cost(made):
    """Of one day with 12 kWh before noon and 12 kWh after."""
    return lambda path, zone="UTC": make_report(made(period_s=3600, zone=zone, mains=[1000] * 24), tariff=path).figures[
        "cost"
    ]


def table(header, first=18, second=35):
    return f"time,{header}\n2024-01-01 00:00,{first}\n2024-01-01 12:00,{second}\n"


@pytest.mark.parametrize(
    "text",
    [
        f"price = 35{NIGHT}18",
        f'currency = "£"\nstanding_charge = 0.5\nprice = 35{NIGHT}18',
        f'currency = "EUR"\nstanding_charge = 50\nprice = 0.35{NIGHT}0.18',
        f'currency = "$"\nstanding_charge = 0.5\nexport_price = 15\nprice = 0.35{NIGHT}18',
    ],
)
def test_pence_get_a_question_and_both_answers_work(cost, written, text):
    with pytest.raises(InputError, match="pence or cents") as asked:
        cost(written(text))
    fixed = text
    for right, typed in re.findall(r"([\d.]+) for (\d+)", str(asked.value)):
        fixed = re.sub(rf"= {typed}\b", f"= {right}", fixed)
    assert cost(written(fixed)) == approx(12 * 0.53 + 0.5 * ("standing" in text))
    (line,) = re.findall("`(.*)`", str(asked.value))
    assert cost(written(f"{line}\n{text}")) > 50


def test_a_standing_charge_in_pounds_among_pence_gets_a_question(cost, written):
    with pytest.raises(InputError, match=r"write 55 for 0\.55"):
        cost(written('currency = "p"\nprice = 35\nstanding_charge = 0.55'))


@pytest.mark.parametrize(
    ("currency", "price", "zone"),
    [
        *((label, 35, "UTC") for label in ("¥", "JPY", "Ft", "₹", "Rs", "kr", "p", "ct")),
        ("SEK", 4.5, "UTC"),
        *(("", price, "UTC") for price in (6.5, 8, 120, 214, 1444)),
        *(("", 35, zone) for zone in ("Asia/Tokyo", "Japan", "Etc/GMT-9", "Europe/Budapest", "Africa/Lagos")),
        ("$", 95, "America/Argentina/Cordoba"),
        ("$", 150, "America/Santiago"),
        ("$", 1.4, "UTC"),
    ],
)
def test_prices_that_are_real_in_their_currency_are_taken(cost, written, currency, price, zone):
    assert cost(written(f'currency = "{currency}"\nprice = {price}'), zone) == approx(24 * price)


@pytest.mark.parametrize(
    ("header", "expected"),
    [("price (pence)", 6.36), ("price (cents)", 6.36), ("Price p/kWh inc VAT", 6.36), ("price (JPY)", 636)],
)
def test_a_tables_header_answers_the_question(cost, written, header, expected):
    with pytest.raises(InputError, match=r"p\.csv: a typical price is 26\.5"):
        cost(written(table("price"), "p.csv"))
    assert cost(written(table(header), "p.csv")) == approx(expected)


def test_a_standing_charge_is_judged_beside_the_prices_if_no_currency_is_named(cost, written):
    assert cost(written("price = 2.5\nstanding_charge = 12")) == approx(72)
    with pytest.raises(InputError, match="12 a day"):
        cost(written("price = 0.25\nstanding_charge = 12"))


def test_a_table_in_pence_takes_the_unit_of_its_tariff(cost, written):
    written(table("price (p)"), "p.csv")
    assert cost(written('currency = "£"\nprice = "p.csv"\nstanding_charge = 0.5')) == approx(6.86)
    assert cost(written('currency = "p"\nprice = "p.csv"\nstanding_charge = 50')) == approx(686)


@pytest.mark.parametrize("zone", ["UTC", "Europe/London", "America/Chicago", "Australia/Perth"])
@pytest.mark.parametrize("text", [f"price = 35{NIGHT}7", f"price = 0.35{NIGHT}7"])
def test_pence_with_no_currency_get_a_question_where_homes_pay_in_them(cost, written, text, zone):
    with pytest.raises(InputError, match="pence or cents"):
        cost(written(text), zone)
