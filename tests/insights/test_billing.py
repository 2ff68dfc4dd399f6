import calendar
from collections import defaultdict
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from wattsieve.core.errors import InputError
from wattsieve.insights.tariffs.tariff import read_tariff
from wattsieve.insights.usage.ledger import make_ledger
from wattsieve.insights.usage.parts import Parts

ZONE = "America/New_York"
TIERS = "tiers = [{ up_to = 300, price = 0.1 }, { price = 0.2 }]\n"
DEMAND = "[[demand]]\nprice = 10\nminutes = 15\n"
LIMITS, PRICES = (150, 400, np.inf), {False: (0.1, 0.15, 0.3), True: (0.3, 0.4, 0.45)}
FULL = """
standing_charge = 0.2
monthly_charge = 5
minimum_charge = 60
export_price = 0.04
tiers = [{ up_to = 150, price = 0.1 }, { up_to = 400, price = 0.15 }, { price = 0.3 }]
[[bands]]
hours = "16:00-21:00"
days = "mon-fri"
tiers = [{ up_to = 150, price = 0.3 }, { up_to = 400, price = 0.4 }, { price = 0.45 }]
[[demand]]
minutes = 30
tiers = [{ up_to = 1.5, price = 2 }, { price = 5 }]
[[demand]]
minutes = 60
price = 7
hours = "16:00-21:00"
season = "nov-feb"
"""


def ledger_of(recording, tariff, **appliances):
    used = (
        recording.imported + recording.channels.get("solar", 0) - recording.exported * ("solar" in recording.channels)
    )
    watts = {name: np.asarray(own, np.float32) for name, own in appliances.items()}
    return make_ledger(Parts(recording, used, watts, dict.fromkeys(watts, "measured")), read_tariff(tariff))


def tiered(amount, prices, limits):
    cost, lower = 0, 0
    for price, limit in zip(prices, limits, strict=True):
        cost, lower = cost + price * (min(amount, limit) - min(amount, lower)), limit
    return cost


def plain_bill(times, kwh, count, netting, billing_day):
    """The slow twin: `FULL`, reading by reading. The readings are quarter hours, and NaN is a gap."""
    months, total, carried = defaultdict(list), 0, {False: 0, True: 0}
    for time, energy in zip(times, kwh, strict=True):
        date = time.date() - timedelta(billing_day - 1)
        months[date.year, date.month].append((time, energy))
    for (year, month), rows in months.items():
        length = calendar.monthrange(year, month)[1]
        days = [0.25 / {(11, 5): 25}.get((time.month, time.day), 24) for time, _ in rows]
        share = sum(days) / length
        known = sum(day for day, (_, energy) in zip(days, rows, strict=True) if energy == energy) / length
        winter = sum(day for day, (time, _) in zip(days, rows, strict=True) if time.month in (11, 12, 1, 2)) / length
        rows = [
            (time, energy, 16 <= time.hour < 21 and time.weekday() < 5) for time, energy in rows if energy == energy
        ]
        limits, halves, evenings = [limit * known for limit in LIMITS], defaultdict(float), defaultdict(float)
        for time, energy, _ in rows:
            halves[time.timestamp() // 1800] += 2 * max(energy, 0)
            evenings[time.timestamp() // 3600] += max(energy, 0) * (16 <= time.hour < 21 and not 2 < time.month < 11)
        bill = share * (tiered(max(halves.values()), (2, 5), (1.5, np.inf)) + 5 + 0.2 * length)
        bill += winter * 7 * max(evenings.values())
        netted = defaultdict(float)
        for time, energy, is_peak in rows:
            netted[{"none": time.timestamp(), "hour": time.timestamp() // 3600, "month": 0}[netting], is_peak] += energy
        true_up = 0
        if netting == "month":
            netted = {(0, is_peak): netted[0, is_peak] + carried[is_peak] for is_peak in carried}
            carried = {is_peak: min(netted[0, is_peak], 0) for is_peak in carried}
            if month == 12:
                true_up, carried = 0.04 * sum(carried.values()), {False: 0, True: 0}
        else:
            bill += 0.04 * sum(min(energy, 0) for energy in netted.values())
        bought = [(is_peak, energy) for (_, is_peak), energy in netted.items() if energy > 0]
        whole, so_far = sum(energy for _, energy in bought), 0
        own = {band: sum(energy for is_peak, energy in bought if is_peak == band) for band in PRICES}
        for is_peak, energy in bought:
            if count == "running" and netting != "month":
                bill += tiered(so_far + energy, PRICES[is_peak], limits) - tiered(so_far, PRICES[is_peak], limits)
                so_far += energy
            else:
                counted = own[is_peak] if count == "band" else whole
                bill += energy * tiered(counted, PRICES[is_peak], limits) / counted
        total += bill + max(60 * share - max(bill, 0), 0) + true_up
    return total


@pytest.fixture(scope="module")
def season():
    """Part months at both ends, a clock change, a gap, a month that exports more than it imports, and a true-up."""
    times = pd.date_range("2023-09-20 13:00", "2024-01-09", freq="15min", tz=ZONE)
    random = np.random.default_rng(0)
    heater = 3000.0 * (random.random(len(times)) < 0.15)
    use = heater + random.gamma(2, 250, len(times))
    strength = times.month.map({9: 1, 10: 9, 11: 2, 12: 7, 1: 1}).to_numpy()
    solar = 1000.0 * strength * (abs(times.hour - 12) < 3) * random.random(len(times))
    use[4500:4900] = np.nan
    return times, np.float32(use - solar), solar, heater


@pytest.mark.parametrize("netting", ["none", "hour", "month"])
@pytest.mark.parametrize(("count", "billing_day"), [("month", 1), ("running", 1), ("band", 12)])
def test_bills_match_the_plain_twin_and_parts_add_up(made, written, season, count, netting, billing_day):
    times, mains, solar, heater = season
    tariff = written(f'tiers_count = "{count}"\nnetting = "{netting}"\nbilling_day = {billing_day}\n{FULL}')
    ledger = ledger_of(made("2023-09-20 13:00", 900, ZONE, mains=mains, solar=solar), tariff, heater=heater)
    kwh = mains.astype(float) / 4000
    assert ledger.total_cost == pytest.approx(plain_bill(times.to_pydatetime(), kwh, count, netting, billing_day))
    assert ledger.cost.sum().sum() == pytest.approx(ledger.sums["bought"])
    energy = sum(price * amount for price, amount in ledger.bill.by_price.items())
    assert energy + sum(peak.cost for peak in ledger.bill.peaks) == pytest.approx(ledger.sums["bought"])
    moved = np.where(np.isnan(kwh), np.nan, np.roll(np.nan_to_num(kwh), 20))
    expected = plain_bill(times.to_pydatetime(), moved, count, netting, billing_day)
    assert ledger.cost_with(np.repeat(np.nan_to_num(moved) / 3, 3)) == pytest.approx(expected)


@pytest.mark.parametrize("netting", ["none", "month"])
@pytest.mark.parametrize("count", ["month", "band"])
def test_the_price_that_shifting_sees_is_what_one_more_kwh_adds(made, written, season, count, netting):
    text = f'tiers_count = "{count}"\nnetting = "{netting}"\n' + FULL.split("[[demand]]")[0].replace("minimum_", "#")
    ledger = ledger_of(made("2023-09-20 13:00", 900, ZONE, mains=season[1]), written(text))
    net = (ledger.home["imported"] - ledger.home["exported"]).to_numpy()
    for slot in np.flatnonzero(net > 0)[::2100]:
        added = ledger.cost_with(net + 1e-3 * (np.arange(len(net)) == slot)) - ledger.total_cost
        assert added / 1e-3 == pytest.approx(ledger.home["price"].iloc[slot], abs=1e-4)


@pytest.mark.parametrize(
    ("text", "watts", "cost"),
    [
        (TIERS, [1000] * 720, 30 + 84),
        (TIERS, [1000] * 360, 57),
        (TIERS, [1000] * 180 + [np.nan] * 360 + [1000] * 180, 57),
        (TIERS.replace("up_to = 300", "up_to_daily = 10"), [1000] * 720, 114),
        ("price = 0\n" + DEMAND.replace("15", "60"), [1000] * 359 + [4000], 20),
        ("price = 0.1\nminimum_charge = 50", [100] * 720, 50),
    ],
)
def test_bills_worked_by_hand(made, written, text, watts, cost):
    assert ledger_of(made("2023-04-01", 3600, mains=watts), written(text)).total_cost == pytest.approx(cost)


def test_a_demand_charge_goes_to_what_ran_in_the_peak_window(made, written):
    oven, kettle = np.zeros((2, 30 * 1440))
    oven[600:615], kettle[2000:2003] = 3000, 6000
    recording = made("2023-04-01", mains=1000 + oven + kettle)
    ledger = ledger_of(recording, written("price = 0\n" + DEMAND), oven=oven, kettle=kettle)
    assert ledger.cost.sum().to_dict() == pytest.approx({"oven": 30, "kettle": 0, "other": 10})
    assert [(peak.start, peak.kw) for peak in ledger.bill.peaks] == [("2023-04-01T10:00:00+00:00", pytest.approx(4))]
    assert not ledger.may_cost_more


def test_readings_too_slow_for_the_terms(made, written):
    demand = written("price = 0\n" + DEMAND)
    assert ledger_of(made("2023-04-01", 3600, mains=np.arange(720)), demand).may_cost_more
    daily = made("2023-04-01", 86400, mains=np.arange(30) + 985.5)
    with pytest.raises(InputError, match="highest 15 minutes"):
        ledger_of(daily, demand)
    assert ledger_of(daily, written(TIERS)).total_cost == pytest.approx(114)
    night = '[[bands]]\nprice = 0.05\nhours = "00:00-07:00"'
    least, most = ledger_of(daily, written(f'tiers_count = "month"\n{TIERS}{night}')).cost_range
    assert (least, most) == pytest.approx((36, 114))
    with pytest.raises(InputError, match="even the bounds"):
        ledger_of(daily, written(f'tiers_count = "band"\n{TIERS}{night}'))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("price = 0.1\n" + TIERS, "The tiers give all the prices"),
        ("tiers = [0.1, 0.2]", "tiers like this"),
        ("tiers = [{ up_to = 300, price = 0.1 }]", "The last has none"),
        ("tiers = [{ price = 0.1 }, { price = 0.2 }]", "out of order at tier 1"),
        ("tiers = [{ up_to = 5, price = 0.1 }, { up_to = 5, price = 0.1 }, { price = 0.2 }]", "order at tier 2"),
        ("tiers = [{ upto = 5, price = 0.1 }, { price = 0.2 }]", "Did you mean up_to"),
        (TIERS + '[[bands]]\nprice = 0.05\nhours = "00:00-07:00"', "Whose kWh count"),
        ("price = 0.1\n[[demand]]\nprice = 5", "minutes = 15"),
        ("price = 0.1\n" + DEMAND.replace("15", "7"), "one of 5, 10, 15"),
        ("price = 0.1\n[demand]\nprice = 5", r"\[\[demand\]\]"),
        ("price = 0.1\nnetting = true", 'one of "hour"'),
        ('price = 0.1\ntrue_up = "mar"', "only with netting"),
        ('price = 0.1\nnetting = "month"\ntrue_up = "mar-apr"', '"mar"'),
        ("price = 0.1\nbilling_day = 31", "from 1 to 28"),
    ],
)
def test_faulty_terms_are_named(written, text, words):
    with pytest.raises(InputError, match=words):
        read_tariff(written(text))
