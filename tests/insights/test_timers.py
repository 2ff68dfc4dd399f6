import numpy as np
import pytest
from pytest import approx

from wattsieve.core.errors import InputError
from wattsieve.insights.advice.shifting import advise
from wattsieve.insights.advice.timers import run_timers
from wattsieve.insights.tariffs.tariff import read_tariff
from wattsieve.insights.usage.ledger import make_ledger
from wattsieve.insights.usage.parts import Parts
from wattsieve.insights.usage.runs import find_activations

DAYS = 8


def daily(*runs, watts=2000, period_s=60, days=DAYS - 1):
    """The same runs, each (start, hours), on all days but the last."""
    trace = np.zeros(DAYS * 1440)
    for day in range(days):
        for start, hours in runs:
            first = day * 1440 + round(start * 60)
            trace[first : first + round(hours * 60)] = watts
    return trace.reshape(-1, period_s // 60).mean(axis=1)


@pytest.fixture
def advised(made):
    def advised(path, period_s=60, rest=200, verdict="measured", start="2024-07-01", **appliances):
        grid = made(start, period_s, "Europe/London", mains=sum(appliances.values()) + rest, **appliances)
        watts = {name: grid.channels[name] for name in appliances}
        parts = Parts(grid, np.maximum(grid.mains, 0), watts, dict.fromkeys(watts, verdict))
        tariff = read_tariff(path, grid.zone)
        ledger = make_ledger(parts, tariff)
        advice = advise(parts, ledger, find_activations(parts), tariff)
        return advice.figures["appliances"].get(next(iter(appliances))), advice, ledger

    return advised


def slow_timer(steps, times, days, is_on):
    backlog, cost, boosted, drawn = 0, 0, set(), []
    for (demand, power, limit, price, export_price, surplus), time, day in zip(steps, times, days, strict=True):
        backlog += demand
        kwh = min(backlog, power) if is_on[time] else 0
        if not is_on[time] and backlog > limit:
            kwh = min(backlog - limit, power)
            boosted |= {day} - {-1}
        backlog -= kwh
        cost += min(kwh, surplus) * export_price + max(kwh - surplus, 0) * price
        drawn.append(kwh)
    return cost, len(boosted), drawn


@pytest.mark.parametrize("seed", range(5))
def test_the_kernel_equals_its_slow_twin(seed):
    random = np.random.default_rng(seed)
    steps = random.random((200, 6)) * [1, 1, 6, 1, 1, 1]
    steps[:, 1] += steps[:, 0]
    times, days = np.arange(200) % 10, np.where(random.random(200) < 0.2, -1, np.arange(200) // 10)
    is_on = (random.random((10, 9)) < 0.6).astype(float)
    costs, boosts, drawn = run_timers(steps, times, days, is_on)
    slow = [slow_timer(steps, times, days, timer) for timer in is_on.T]
    assert (costs, boosts.tolist()) == (approx([one[0] for one in slow]), [one[1] for one in slow])
    assert drawn == approx(slow[0][2])


@pytest.mark.parametrize("period_s", [60, 1800])
@pytest.mark.parametrize(("store", "off", "kwh"), [("", "21:00", 2), (4.1, "17:00", 4), (9, "12:00", 6)])
def test_a_tank_waits_only_as_far_as_its_store(advised, night, period_s, store, off, kwh):
    tariff = night(f"[shifting.water_heater]\nstore_kwh = {store}" if store else "")
    shift, *_ = advised(tariff, period_s, water_heater=daily((12, 1), (17, 1), (21, 1), period_s=period_s))
    assert shift["advice"] == f"Keep the water heater off from {off} to 00:30"
    assert (shift["advice_saving"], shift["boosted_days"]) == (approx(7 * kwh * 0.2), 0)
    assert (shift["store_kwh"], shift["days"]) == (store or 2, DAYS)


def test_an_instant_heater_and_a_shower_cannot_move(advised, night):
    flowing = daily((21, 0.2), watts=9000)
    assert advised(night(), shower=flowing)[0] is None
    assert advised(night(), water_heater=flowing)[0]["advice"] is None
    assert advised(night("[shifting.water_heater]\nstore_kwh = 0"), water_heater=daily((21, 1)))[0] is None
    assert advised(night("[shifting.geyser]\nstore_kwh = 3"), geyser=flowing)[0]["advice_saving"] == approx(7 * 0.36)


@pytest.mark.parametrize(
    ("ready_by", "cheap_hours"), [("", 6.5), ('ready_by = "04:30"', 4), ("ready_by = 05:00:00", 4.5)]
)
def test_a_long_charge_starts_early_to_be_ready(advised, night, ready_by, cheap_hours):
    shift, *_ = advised(night(f"[shifting.ev]\n{ready_by}"), ev=daily((16, 8), watts=7000))
    assert shift["advice"].startswith("Keep the ev off from 16:00")
    assert shift["advice_saving"] == approx(7 * 7 * cheap_hours * 0.2)


def test_a_charge_that_outlasts_the_night_is_not_put_off_to_the_next(advised, night):
    assert advised(night(), car_charger=daily((23, 12), watts=3000))[0]["advice"] is None


def test_a_timer_moves_heating_into_the_sun(advised, written):
    rest = 200 - daily((11, 4), watts=3000, days=DAYS)
    shift, *_ = advised(written("price = 0.3\nexport_price = 0.05"), rest=rest, water_heater=daily((7, 1)))
    assert shift["advice"] == "Keep the water heater off from 07:00 to 11:00, so that it runs in the sun"
    assert shift["advice_saving"] == approx(7 * 2 * 0.25)


def test_a_saving_is_that_of_the_whole_bill(advised, night, written):
    car, oven = daily((18, 2), watts=7000), daily((1, 1), watts=7000)
    plain = advised(night(), rest=200 + oven, car_charger=car)[0]["advice_saving"]
    # The car then meets the oven, and the month's peak doubles.
    shift, advice, ledger = advised(night("[[demand]]\nprice = 3\nminutes = 15"), rest=200 + oven, car_charger=car)
    assert shift["advice_saving"] == approx(plain - 7 * 3 * DAYS / 31)
    assert shift["advice_saving"] == approx(ledger.total_cost - ledger.cost_with(advice.net_kwh))
    assert advised(night("[[demand]]\nprice = 30\nminutes = 15"), rest=200 + oven, ev=car)[0]["advice"] is None
    evenings = written('price = 0.2\n[[demand]]\nprice = 10\nminutes = 60\nhours = "16:00-21:00"')
    assert advised(evenings, car_charger=car)[0]["advice_saving"] == approx(7 * 10 * DAYS / 31)


@pytest.mark.parametrize("seed", range(6))
def test_timers_keep_their_limits_through_gaps_and_a_clock_change(advised, night, seed):
    random = np.random.default_rng(seed)
    heater = 3000.0 * (random.random(DAYS * 288) < 0.12)
    car = 7000.0 * (np.convolve(random.random(DAYS * 288) < 0.005, np.ones(40), "same") > 0)
    rest = np.where(np.repeat(random.random(DAYS * 24) < 0.05, 12), np.nan, 300)
    tariff = night('[shifting]\ncap_watts = 8000\n[shifting.water_heater]\nstore_kwh = 4\nhours = "02:00-23:00"')
    _, advice, ledger = advised(tariff, 300, rest, start="2024-10-23", water_heater=heater, car_charger=car)
    behind = {name: -np.cumsum(kwh) for name, kwh in advice.moved_kwh.items()}
    assert set(behind) == {"water_heater", "car_charger"}
    for name, kwh in behind.items():
        assert kwh.min() > -1e-6
        assert kwh[-1] == approx(0, abs=1e-6)
        assert (ledger.kwh[name].fillna(0) + advice.moved_kwh[name]).min() > -1e-6
    assert behind["water_heater"].max() < 4 + 1e-6
    assert advice.moved_kwh["water_heater"][ledger.wall.hour < 2].max() < 1e-6
    assert behind["car_charger"][ledger.wall.strftime("%H:%M") == "06:55"].max() < 1e-6
    assert (advice.net_kwh <= np.maximum(ledger.net_kwh, 8 / 12) + 1e-6).all()
    assert advice.figures["advice_saving"] == approx(ledger.total_cost - ledger.cost_with(advice.net_kwh))
    assert all(move["to"] > move["from"] for move in advice.figures["moves"] if "10-27" not in move["to"])


@pytest.mark.parametrize(
    ("car", "doubt"),
    [
        (daily((18, 2), watts=7000), None),
        (daily((18, 2), watts=7000, days=2), "advice_too_few_runs"),
        (daily((18, 0.25), watts=3000), "advice_too_little_for_car"),
        (daily((18, 1), watts=7000) + daily((12, 3), watts=2000), "advice_not_one_power"),
    ],
)
def test_an_estimated_car_must_look_like_one(advised, night, car, doubt):
    shift, advice, _ = advised(night(), verdict="rough", car_charger=car)
    assert (shift["withheld"] and shift["withheld"].code) == doubt
    assert bool(shift["advice"]) == bool(advice.moved_kwh) == (doubt is None)
    assert advised(night(), car_charger=car)[0]["advice"]


def test_a_habits_saving_counts_the_days_on_which_it_loses(advised, written):
    bands = '[[bands]]\nprice = 0.1\nhours = "22:00-24:00"\ndays = "mon-fri"\n'
    tariff = written(f'price = 0.3\n{bands}[[bands]]\nprice = 0.2\nhours = "18:00-20:00"\ndays = "weekend"')
    shift, *_ = advised(tariff, dishwasher=daily((18, 1)))
    assert shift["advice"] == "Start the dishwasher after 22:00, and by 23:00"
    assert (shift["advice_saving"], shift["saving"]) == approx((5 * 0.4 - 2 * 0.2, 5 * 0.4))
    assert advised(tariff, 3600, dishwasher=daily((18, 1), period_s=3600))[0]["advice_saving"] == approx(1.6)


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        ("ready_by = 7", '"07:00"'),
        ("store_kwh = 150", "from 0 to 100"),
        ('store_kwh = 5\nready_by = "7:00"', "not both"),
    ],
)
def test_bad_limits_are_named(night, limits, words):
    with pytest.raises(InputError, match=words):
        read_tariff(night(f"[shifting.water_heater]\n{limits}"))
