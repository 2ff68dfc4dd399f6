import json
import shutil
import threading
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wattsieve import Model, load
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.interface import Engine, Estimate, Profile
from wattsieve.engines.periods import SINGLE_RUNS
from wattsieve.models.route import Route
from wattsieve.services.live import adaptation
from wattsieve.services.live.adapter import Adapter
from wattsieve.services.live.grid import kwh_between, on_grid
from wattsieve.services.live.loads import lasting_names
from wattsieve.services.live.published import read_status
from wattsieve.services.live.schedule import Schedule
from wattsieve.services.live.splitter import Splitter
from wattsieve.services.live.state import open_state

START_S = 1_709_510_400
STATES = Path(__file__).parent / "states"


@dataclass
class LevelsEngine(Engine):
    """Finds each level that the mains holds for 100 rows. It never finds its shower, and reaches a day."""

    name, reach_s, periods_ = "levels", DAY_S, SINGLE_RUNS
    rules = rules_say_on = state = from_state = None
    levels: list | None = None
    may_finish: threading.Event | None = None
    appliances_: list = field(default_factory=lambda: ["always_on", "shower"])

    @property
    def can_adapt(self):
        return self.levels is None

    @property
    def profiles(self):
        loads = {f"load_{n}": Profile(watts=watts, seconds=600) for n, watts in enumerate(self.levels or [], 1)}
        return {"shower": Profile(presence=0), **loads}

    def adapted(self, samples, owned=()):
        assert not self.may_finish or self.may_finish.wait(60)
        above = np.concatenate([one.mains for one in samples]) - 100
        found = zip(*np.unique(above[above > 0], return_counts=True), strict=True)
        levels = [float(watts) for watts, rows in sorted(found, key=np.prod, reverse=True) if rows >= 100]
        engine = replace(self, levels=levels)
        return replace(engine, appliances_=["always_on", *engine.profiles])

    def estimate(self, block):
        rows = [np.full(len(block), 80), np.zeros(len(block))]
        rows += [(block.mains - 100 == watts) * watts for watts in self.levels or []]
        return Estimate.of_watts(np.array(rows, np.float32))


LEVELS = Model([Route(LevelsEngine())])


def readings(first_day, end_day):
    """Each minute: 100 W, with 1 kW for an hour a day, and from the fourth day 3 kW for three hours."""
    minutes = np.arange(int(1440 * first_day), int(1440 * end_day))
    hours = minutes // 60 % 24
    return START_S + 60.0 * minutes, 100.0 + 1000 * (hours == 7) + 3000 * ((hours // 3 == 6) & (minutes >= 3 * 1440))


def as_recording(times_s, watts):
    return Recording(int(times_s[0]), 60, {"mains": watts.astype(np.float32)})


def above_zero(kwh):
    return {name: value for name, value in kwh.items() if value > 1e-9}


def run(model, folder, times_s, watts, pieces=1, hours_ago=0):
    """Start, feed the readings with an adaptation after each piece, and stop as a kill would."""
    with open_state(folder) as state:
        splitter = Splitter(model, state)
        adapter = Adapter(splitter, state)
        adapter.adapt_now()
        splitter.revise()
        for piece in np.array_split(np.column_stack([times_s, watts]), pieces):
            state.first_arrival_s = time.time() - 3600 * hours_ago
            splitter.add(list(map(tuple, piece.tolist())))
            splitter.revise()
            booked = splitter.booked_kwh
            adapter.adapt_now()
            splitter.revise()
        return splitter, state, booked, len(state.kept_readings()[0])


def test_a_replay_ends_at_disaggregate_and_each_sensor_keeps_its_load(serving, broker, peer):
    with serving(broker.address, LEVELS):
        assert list(peer.status()["kwh"]) == ["other"]
        sent = peer.replay(as_recording(*readings(0, 3)))
        status = peer.status(lambda status: status["readings"] == sent and status["adapted_until"] == status["time"])
        assert status["kwh"] == pytest.approx({"always_on": 5.76, "load_1": 3, "other": 1.44})
        sent += peer.replay(as_recording(*readings(3, 6)))
        peer.status(lambda status: status["readings"] == sent)
    status = peer.status(lambda status: status["adapted_until"] == status["time"])
    expected = {"always_on": 11.52, "load_1": 6, "load_2": 27, "other": 2.88}
    assert status["kwh"] == pytest.approx(expected)
    assert {name: json.loads(peer.latest(f"wattsieve/home/{name}/total"))["kwh"] for name in expected} == expected
    facts = json.loads(peer.latest("wattsieve/home/load_1/attributes"))
    assert (facts["usual_w"], facts["column"]) == (1000, "load_2")
    assert peer.latest("homeassistant/sensor/wattsieve-home-load_2-power/config")
    assert not [topic for topic in peer.heard if "shower" in topic]


def test_readings_and_power_flow_during_an_adaptation(serving, broker, peer):
    engine = LevelsEngine(may_finish=threading.Event())
    with serving(broker.address, Model([Route(engine)])):
        peer.status()
        sent = 0
        for hours in range(3):
            sent += peer.replay(as_recording(*readings(hours / 24, (hours + 1) / 24)))
            status = peer.status(lambda status, sent=sent: status["readings"] == sent)
        assert (status["adapted_until"], status["watts"]) == (None, {"other": 100})
        engine.may_finish.set()
        peer.status(lambda status: status["adapted_until"] and "always_on" in status["kwh"])


def test_the_shipped_model_ends_at_disaggregate_through_kills(home, tmp_path):
    known = np.flatnonzero(~np.isnan(home.mains))[: 5 * 2880]
    times_s, watts = home.seconds[known].astype(float), home.mains[known].astype(float)
    for piece in np.array_split(np.arange(len(known)), 2):
        splitter, state, *_ = run(load(), tmp_path, times_s[piece], watts[piece], pieces=2)
    split, facts = load().split(on_grid(times_s, watts)), splitter.attributes
    for kwh, until_s in ((state.kwh, np.inf), (state.settled_kwh, state.settled_until_s)):
        by_column = {facts[name].get("column", name): value for name, value in above_zero(kwh).items()}
        assert by_column == pytest.approx(above_zero(kwh_between(split.watts, 0, until_s)), rel=1e-4)
    assert sum(splitter.provisional().values()) == pytest.approx(watts[-1], rel=1e-5)


@pytest.mark.parametrize("watts", [[500], [500, 500], [np.nan] * 9, [0] * 9, [-500] * 99])
def test_the_shipped_model_takes_readings_that_show_nothing(tmp_path, watts):
    _, state, *_ = run(load(), tmp_path, START_S + 36.0 * np.arange(len(watts)), watts)
    assert sum(state.kwh.values()) == pytest.approx(sum(one for one in watts if one > 0) / 1e5, abs=0.005)


def test_home_assistant_books_no_correction_to_earlier_hours(tmp_path):
    run(LEVELS, tmp_path, *readings(0, 1), hours_ago=24)
    splitter, state, before, _ = run(LEVELS, tmp_path, *readings(1, 2), hours_ago=48)
    assert state.kwh["load_1"] == pytest.approx(2)
    assert splitter.booked_kwh == pytest.approx(before | {"load_1": 0})
    splitter, state, *_ = run(LEVELS, tmp_path, *readings(2, 3), hours_ago=72)
    assert splitter.booked_kwh["load_1"] == pytest.approx(1)
    assert sum(splitter.booked_kwh.values()) == pytest.approx(sum(state.kwh.values()))


def test_the_history_is_bounded_and_a_load_that_has_gone_keeps_its_total(tmp_path, monkeypatch):
    monkeypatch.setattr(adaptation, "KEPT_S", 4 * DAY_S)
    times_s, watts = readings(0, 24)
    watts[(times_s >= START_S + 10 * DAY_S) & (watts == 1100)] = 100
    splitter, state, _, kept = run(LEVELS, tmp_path, times_s, watts, pieces=24)
    assert kept <= 6 * 1440
    assert sum(state.kwh.values()) == pytest.approx(watts.sum() / 60_000)
    assert state.kwh["load_2"] == pytest.approx(21 * 9)
    assert state.kwh["load_1"] == pytest.approx(10)
    assert splitter.provisional()["load_1"] == 0


def test_a_clock_set_back_loses_no_energy(tmp_path):
    run(LEVELS, tmp_path, *readings(0, 6))
    _, state, *_ = run(LEVELS, tmp_path, *readings(0, 3))
    assert state.kwh == pytest.approx({"always_on": 17.28, "load_1": 27, "load_2": 9, "other": 4.32})


@pytest.mark.parametrize("model", [LEVELS, load()], ids=["other columns", "shipped"])
def test_a_state_from_the_release_carries_its_totals_on(model, tmp_path):
    released = json.loads((STATES / "1_shipped" / "totals.json").read_text())
    folder = shutil.copytree(STATES / "1_shipped", tmp_path / "state")
    times_s = released["latest_s"] + 120.0 * np.arange(1, 721)
    _, state, *_ = run(model, folder, times_s, np.full(720, 1000.0))
    assert sum(state.kwh.values()) == pytest.approx(sum(released["kwh"].values()) + 24, abs=1e-4)
    assert all(state.kwh[name] >= kwh - 1e-9 for name, kwh in released["settled_kwh"].items())
    assert state.started_s is None


@pytest.mark.parametrize("adapts", [False, True])
def test_an_older_copy_of_the_state_carries_on_from_what_was_published(serving, broker, peer, model, tmp_path, adapts):
    def serve(first_day, end_day):
        with serving(broker.address, LEVELS if adapts else model):
            peer.replay(recording := as_recording(*readings(first_day, end_day)))
            peer.status(lambda status: status["time"] == recording.index[-1].isoformat())
        return peer.revised(0)

    with serving(broker.address):
        peer.status()
    serve(0, 1)
    shutil.copytree(tmp_path / "state", tmp_path / "copy")
    before = serve(1, 2)
    peer.until("wattsieve/home/availability", "offline".__eq__)
    shutil.rmtree(tmp_path / "state")
    shutil.copytree(tmp_path / "copy", tmp_path / "state")
    heard = len(peer.heard["wattsieve/home/other/total"])
    # Half of these were counted before the copy was restored.
    after = serve(1.5, 2.5)
    assert json.loads(peer.heard["wattsieve/home/other/total"][heard])["kwh"] == round(before["booked_kwh"]["other"], 4)
    assert after["last_reset"] == before["last_reset"]
    for key in ("kwh", "booked_kwh"):
        assert sum(after[key].values()) == pytest.approx(9, abs=0.005)


@pytest.mark.parametrize("payload", [b"\xff", b"[]", b"{}", b'{"kwh": {"a": NaN}, "kwh_until": "2024-01-01"}'])
def test_a_foreign_status_is_ignored(payload):
    assert read_status(payload) is None


def test_a_real_meter_is_adapted_to_soon_and_then_less_often_whatever_its_clock():
    schedule, turns = Schedule(), []
    for time_s in range(0, 60 * DAY_S, 60):
        schedule.note_arrival(time_s, time_s, now=time_s + 7200)
        if schedule.take_turn(0, turns[-1] if turns else None, now=time_s + 7259):
            turns.append(time_s)
    waits = np.diff([0, *turns])
    assert (waits[0], waits[-1]) == (900, 7 * DAY_S)
    assert (np.diff(waits) >= 0).all()
    assert schedule.take_turn(0, turns[-1], now=time_s + 7200 + 3600)


PULSES = st.lists(st.tuples(st.floats(50, 9000), st.floats(30, 9000)), max_size=6).map(
    lambda pulses: {f"load_{number}": pulse for number, pulse in enumerate(pulses, 1)}
)


@given(PULSES, PULSES)
def test_a_name_never_passes_to_an_unlike_load(found, known):
    names = lasting_names(found, known, taken=["load_7"])
    assert len(set(names.values()) - {"load_7"}) == len(found)
    assert all(0.79 < found[column][0] / known[name][0] < 1.26 for column, name in names.items() if name in known)
