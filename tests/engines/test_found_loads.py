"""Loads that the pretrained engine does not name, and the user's names for them. All homes here are simulated.

A stand-in takes the pretrained engine's place, so nothing here depends on what the shipped model knows.
"""

import json
import re
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wattsieve
from wattsieve.appliances.usage import Description, Usage
from wattsieve.appliances.usage_words import in_owners_words
from wattsieve.core.errors import InputError
from wattsieve.core.recording import Recording
from wattsieve.engines import registry
from wattsieve.engines.found.following import draw_pulses, follow_rises
from wattsieve.engines.interface import Engine, Estimate, Profile
from wattsieve.engines.periods import SINGLE_RUNS
from wattsieve.insights.tariffs.example_tariffs import example_tariff
from wattsieve.models.checks import OTHER_HOMES, ROUGH, Check
from wattsieve.models.model import Model
from wattsieve.models.route import Route
from wattsieve.services.fleet.outcomes import Outcome
from wattsieve.services.fleet.tables import FleetLoad
from wattsieve.signal.steps import step_sizes

DAYS, MIDNIGHT_S, FLOOR = 8, 1_709_510_400, 120


@dataclass
class StandIn(Engine):
    """It knows when the kettle and the freezer run, but misses the kettle for `missed_days`. Its `oven` is absent."""

    name = "stand-in"
    periods_ = SINGLE_RUNS
    reach_s = 0
    appliances_: list
    is_adapted: bool = False
    missed_days: int = 0

    def estimate(self, block):
        is_seen = (block.seconds - MIDNIGHT_S) // 86_400 >= self.missed_days
        known = {"kettle": kettle(block.seconds) * is_seen, "second_fridge": freezer(block.seconds)}
        return Estimate.of_watts(np.array([known.get(name, 0 * is_seen) for name in self.appliances_], np.float32))

    @property
    def can_adapt(self):
        return not self.is_adapted

    def adapted(self, samples, owned=()):
        return replace(self, appliances_=list(owned or self.appliances_), is_adapted=True)

    @property
    def profiles(self):
        return {name: Profile(float(name != "oven")) for name in self.appliances_ if self.is_adapted}

    def rules(self):
        return {}

    def state(self):
        return vars(self)

    @classmethod
    def from_state(cls, state):
        return cls(state["appliances_"], state["is_adapted"], state["missed_days"])


def daily(seconds, watts, hour, minutes):
    return watts * ((seconds - hour * 3600) % 86_400 < minutes * 60)


def kettle(seconds):
    return sum(daily(seconds, 2900, hour, 3) for hour in (7, 10, 16))


def freezer(seconds):
    return 70 * (seconds % 3600 < 1200)


def home_with(*loads, period_s=10, zone="Europe/London"):
    """The stand-in's appliances and `loads`, each a function of Unix time, over a noisy floor."""
    seconds = np.arange(MIDNIGHT_S, MIDNIGHT_S + DAYS * 86_400, period_s)
    watts = FLOOR + sum(load(seconds) for load in (kettle, freezer, *loads))
    noise = np.random.default_rng(0).normal(0, 3, len(seconds))
    return Recording(MIDNIGHT_S, period_s, {"mains": (watts + noise).astype(np.float32)}, zone)


def heater(seconds):
    return daily(seconds, 2400, 19.1, 40)


def pump(seconds):
    return daily(seconds, 800, 8.6, 360)


def model_with(**changes):
    inner = StandIn(["kettle", "oven", "second_fridge"], **changes)
    checks = dict.fromkeys(inner.appliances_, Check(ROUGH, learnt_from=OTHER_HOMES))
    return Model([Route(replace(wattsieve.load().engine, pretrained=inner), checks)])


HOME = home_with(heater, pump)


@pytest.fixture(scope="module")
def adapted():
    return model_with().adapted(HOME)


def test_each_load_gets_a_column_by_falling_energy_and_they_add_up(adapted):
    frame = adapted.split(HOME).to_frame()
    assert list(frame) == ["mains", "kettle", "oven", "always_on", "load_1", "load_2", "load_3", "other"]
    for name, load in (("load_1", pump), ("load_2", heater), ("load_3", freezer)):
        assert np.abs(frame[name] - load(HOME.seconds)).sum() < 0.02 * load(HOME.seconds).sum()
    assert frame.always_on.mean() == pytest.approx(FLOOR, abs=4)
    np.testing.assert_allclose(frame.iloc[:, 1:].sum(axis=1), frame.mains, rtol=1e-5)
    assert {frame.attrs["verdicts"][name] for name in ("always_on", "load_1", "load_2")} == {"rough"}


def test_loads_are_described_and_hours_need_a_zone(adapted):
    loads = adapted.split(HOME).loads
    assert loads["load_2"].startswith("2.4 kW for about 40 minutes, most evenings")
    assert loads["load_3"].endswith("looks like a second fridge or freezer")
    assert (
        model_with()
        .split(replace(HOME, zone="UTC"))
        .loads["load_2"]
        .startswith("2.4 kW for about 40 minutes, most days")
    )


@pytest.mark.parametrize(
    ("runs_a_day", "days", "words"),
    [
        (0.3, 0.3, "about twice a week, mostly nights"),
        (1, 1, "most nights"),
        (6, 1, "about 6 times a day, mostly nights"),
    ],
)
def test_how_often_in_words(runs_a_day, days, words):
    usage = Usage(340, 9000, 9000, runs_a_day, 1, days, np.eye(24)[2], True)
    assert in_owners_words(Description(usage)) == f"340 W for about 2.5 hours, {words}"


def test_part_of_a_day_does_not_say_when_or_how_often():
    night = model_with().split(HOME.rows(0, 7 * 360)).loads
    assert list(night.values()) == ["70 W for about 20 minutes; looks like a second fridge or freezer"]
    assert "24 times a day" in model_with().split(HOME.rows(0, 24 * 360)).loads["load_1"]


def test_a_thermostats_bursts_are_one_run():
    home = home_with(lambda seconds: daily(seconds, 2000, 18, 60) * (seconds % 300 < 120))
    assert model_with().split(home).loads["load_1"].startswith("2 kW on and off for about 55 minutes, most evenings")


def pulses_at_random(watts, minutes, count):
    def load(seconds):
        random, total = np.random.default_rng(1), np.zeros(len(seconds))
        for start in random.uniform(seconds[0], seconds[-1], count):
            total += random.uniform(*watts) * ((seconds >= start) & (seconds < start + 60 * random.uniform(*minutes)))
        return total

    return load


def followed(model, home):
    return [load.level.watts for load in model.adapted(home).engine.loads if load.level]


def test_a_small_load_is_found_only_if_it_keeps_to_one_length():
    assert followed(model_with(), home_with(pulses_at_random((180, 180), (20, 21), 40))) == [pytest.approx(180, abs=5)]
    assert not followed(model_with(), home_with(pulses_at_random((180, 180), (2, 60), 40)))


def test_chance_pulses_are_no_load():
    assert not followed(model_with(), home_with(pulses_at_random((250, 3000), (2, 30), 150)))


def test_the_missed_runs_of_a_named_appliance_are_no_load():
    assert not followed(model_with(missed_days=3), home_with())
    assert followed(model_with(missed_days=DAYS), home_with()) == [pytest.approx(2900, rel=0.02)]


def test_listed_appliances_are_the_only_columns():
    assert model_with().split(HOME, "kettle").appliances == ["kettle"]
    assert model_with().split(HOME, "always on").appliances == ["always_on"]


def test_solar_behind_a_net_meter_does_not_lower_the_floor():
    home = home_with(lambda seconds: -900 * np.maximum(np.sin((seconds % 86_400 / 3600 - 6) * np.pi / 12), 0))
    assert model_with().adapted(home).engine.floor == pytest.approx(FLOOR, abs=4)


@settings(max_examples=12)
@given(st.integers(0, len(HOME) - 1), st.integers(1, 3000))
def test_any_cut_gives_the_same_watts(adapted, first, rows):
    mains = HOME.mains + pulses_at_random((700, 2600), (1, 200), 40)(HOME.seconds).astype(np.float32)
    mains[first // 2 : first // 2 + rows] = np.nan
    home = replace(HOME, start_s=HOME.start_s + 7, channels={"mains": mains})
    whole = adapted.split_rows(home, 0, len(home)).channels
    for name, watts in adapted.split_rows(home, first, first + rows).channels.items():
        np.testing.assert_array_equal(watts, whole[name][first : first + rows])


@pytest.mark.parametrize(("hour", "on"), [(12, "load_1"), (19.4, "load_2"), (22.5, None)])
def test_live_power_follows_found_loads(adapted, hour, on):
    watts = adapted.provisional(HOME.rows(0, 8640 + int(hour * 360)))
    assert [name for name in ("load_1", "load_2") if watts[name] > 700] == [on] * bool(on)


def slow_follow_rises(steps, mains, watts, spread, floor, longest):
    for start in np.flatnonzero(np.abs(steps - watts) <= spread):
        is_low = mains < 0.75 * watts + min(floor, *mains[max(start - 2, 0) : start])
        falls = (np.abs(steps + watts) <= spread) | ((is_low | np.r_[is_low[1:], False]) & (steps < -0.6 * watts))
        end = next((row for row in range(start + 1, min(start + longest + 1, len(steps))) if falls[row]), None)
        if end and not (is_low[start + 1 : end - 1] & is_low[start + 2 : end]).any():
            yield [start, end]


@given(st.lists(st.sampled_from([100, 300, 900, 1100, 1150, 2100]), min_size=2, max_size=60), st.integers(1, 20))
def test_the_kernels_match_their_slow_twins(levels, longest):
    mains = np.repeat(np.int32(levels), 2)
    pulses = follow_rises(step_sizes(mains), mains, 1000.0, 100.0, 200.0, longest)
    assert pulses.tolist() == list(slow_follow_rises(step_sizes(mains), mains, 1000, 100, 200, longest))
    rows, expected = np.arange(len(mains)), np.zeros(len(mains))
    for first, end in pulses:
        edge = np.minimum(mains - np.where(rows < (first + end) / 2, 100, 300), 1000)
        inside, near = (rows > first) & (rows < end - 1), (rows >= first - 1) & (rows <= end)
        expected = np.maximum(expected, np.where(inside, 1000, edge) * near)
    bases = np.tile(np.int32([100, 300]), (len(pulses), 1))
    assert draw_pulses(mains.astype("f"), pulses, np.full(len(pulses), 1000.0), bases, 1).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("watts", "minutes", "runs_a_day", "kind"),
    [(8500, 8, 2, "shower"), (7200, 180, 0.7, "car_charger"), (2900, 2.5, 5, "kettle"), (90_000, 0.5, 300, "")],
)
def test_the_rules_name_a_load_only_when_sure(watts, minutes, runs_a_day, kind):
    spread = 10 if kind == "kettle" else 5
    usage = Usage(watts, 60 * minutes, 60 * minutes, runs_a_day, 1, 1, (np.arange(24) < spread) / spread, True)
    described = wattsieve.load().engine.namer.describe(usage)
    assert described.looks_like == kind
    assert described.rule in wattsieve.load().rules()[kind] if kind else not described.rule


def test_a_load_is_named_only_at_watts_that_its_rule_states():
    namer, named = wattsieve.load().engine.namer, 0
    for watts, minutes, runs in np.exp(np.random.default_rng(0).uniform([3, -1, -2], [12, 6, 6], (1000, 3))):
        usage = Usage(watts, 60 * minutes, 60 * minutes, runs, 1, 1, (np.arange(24) < 10) / 10, True)
        if rule := namer.describe(usage).rule:
            least, most = (
                float(n.replace(",", "")) * (1000 if k else 1) for n, k in re.findall(r"([\d.,]+) (k?)W", rule)
            )
            assert 0.9 * least <= watts <= 1.1 * most
            named += 1
    assert named > 20


def test_names_rename_merge_and_dismiss(adapted):
    before = adapted.split(HOME).to_frame()
    split = model_with().split(HOME, names=["Load 1=Pool pump", "load_2=oven", "load_3=other"])
    after = split.to_frame()
    assert list(after) == ["mains", "kettle", "oven", "always_on", "pool_pump", "other"]
    np.testing.assert_allclose(after[["pool_pump", "oven"]], before[["load_1", "load_2"]], atol=0.01)
    np.testing.assert_allclose(after.other, before.other + before.load_3, atol=0.01)
    assert "oven" in split.shown
    assert split.verdicts["oven"] == "rough"
    assert not any("oven" in note for note in split.notes)
    merged = adapted.named({"load_2": "kettle"}).split(HOME).to_frame()
    np.testing.assert_allclose(merged.kettle, before.kettle + before.load_2, atol=0.01)
    assert list(merged)[-3:] == ["load_1", "load_3", "other"]


def test_a_found_load_does_not_make_an_unreliable_column_rough(monkeypatch, tmp_path):
    monkeypatch.setitem(registry._ENGINES, StandIn.name, StandIn)
    sure, estimate = model_with().with_checks(lambda _, check: replace(check, rough_doubt=0.5)), StandIn.estimate
    assert sure.split(HOME, names="load_2=kettle").verdicts["kettle"] == "rough"
    monkeypatch.setattr(StandIn, "estimate", lambda *given: replace(one := estimate(*given), doubt=one.watts))
    assert [sure.split(HOME).verdicts[name] for name in ("kettle", "load_2")] == ["unreliable", "rough"]
    sure.adapted(HOME, names="load_2=kettle").save(tmp_path / "home.model")
    split = wattsieve.load(tmp_path / "home.model").split(HOME)
    assert split.verdicts["kettle"] == "unreliable"
    assert "unreliable by itself" in split.reasons["kettle"]
    assert sure.split(HOME, names="load_2=kettle,kettle=other").verdicts["kettle"] == "rough"


@pytest.mark.parametrize(
    ("names", "code"),
    [
        ("load_7=pump", "name_unknown"),
        ("load_1=load_7", "name_unknown"),
        ("load_1", "name_unreadable"),
        ("load_1=", "name_unreadable"),
        ("load_1=mains", "name_reserved"),
        ("load_1=a,load_1=b", "name_given_twice"),
        ("load_1=always_on", "always_on_renamed"),
    ],
)
def test_a_bad_name_is_refused(adapted, names, code):
    with pytest.raises(InputError) as refusal:
        adapted.named(names)
    assert refusal.value.message.code == code


def test_a_saved_model_keeps_its_loads_and_names_for_later_files(adapted, tmp_path, monkeypatch):
    monkeypatch.setitem(registry._ENGINES, StandIn.name, StandIn)
    adapted.named("load_1=pool_pump").save(tmp_path / "home.model")
    later = wattsieve.load(tmp_path / "home.model").split(home_with(heater, period_s=60))
    assert later.appliances[-3:] == ["pool_pump", "load_2", "load_3"]
    assert later.watts.channels["load_2"].sum() == pytest.approx(heater(later.readings.seconds).sum(), rel=0.02)
    assert not later.watts.channels["pool_pump"].any()
    assert later.loads["load_2"] == adapted.split(HOME).loads["load_2"]


def test_the_report_has_a_row_for_each_load_and_none_of_zeros(tmp_path):
    (tariff := tmp_path / "night.toml").write_text(example_tariff("night"))
    report = wattsieve.make_report(HOME, model_with(), tariff, names={"load_2": "car charger"})
    figures, parts = json.loads(json.dumps(report.figures)), report.figures["appliances"]
    assert list(parts) == ["kettle", "always_on", "load_1", "car_charger", "load_3", "other"]
    assert sum(part["kwh"] for part in parts.values()) == pytest.approx(figures["total_kwh"])
    assert figures["always_on"]["kwh"] == parts["always_on"]["kwh"]
    assert parts["load_1"]["description"].startswith("800 W for about 6 hours, most days")
    assert figures["shifting"]["appliances"]["car_charger"]["saving"] > 0
    assert "always_on" not in set(report.activations.appliance)
    report.write_page(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert parts["load_1"]["description"] in page
    assert "Oven" not in page


def test_a_fleet_tallies_found_loads_together_and_leaves_out_what_no_home_has():
    fleet, hours = FleetLoad(), [1.0] * 24
    for verdicts in ({"load_1": "rough", "load_2": "unreliable", "kettle": "rough"}, {"load_1": "rough"}):
        kwh = {"kettle": [0.0] * 24, "oven": [0.0] * 24, **dict.fromkeys([*verdicts, "other"], hours)}
        fleet.add(Outcome("home", verdicts=verdicts, kwh_by_hour=kwh, hours_split=hours))
    assert {name: kwh[0] for name, kwh in fleet.kwh.items()} == {"kettle": 1, "found_loads": 3, "other": 2}
    assert fleet.verdicts["found_loads"] == {"rough": 1, "unreliable": 1}


def test_the_commands_take_names(run, tmp_path):
    home_with(pump, period_s=60).to_frame().to_parquet(mains := tmp_path / "mains.parquet")
    run("adapt", mains, "-o", model := tmp_path / "home.model", "--name", "fridge=sauna")
    run("disaggregate", mains, "--model", model, "-o", tmp_path / "split.csv", "--name", "sauna=cellar")
    assert ",cellar," in (tmp_path / "split.csv").read_text()[:400]
    refused = run("report", mains, "-o", tmp_path / "report.html", "--name", "load_9=pump", status=2)
    assert "no load_9" in refused.stderr
