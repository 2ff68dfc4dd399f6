import re

import numpy as np
import pandas as pd
import pytest
from home_assistants import states_of

import wattsieve
from wattsieve.core.errors import InputError
from wattsieve.readings.sources import read_recording
from wattsieve.services.home_assistant import revising
from wattsieve.services.home_assistant.client import Server, connect
from wattsieve.services.home_assistant.statistics import statistic_id, write_statistics


def hours(start_s, count, parts=("fridge", "other"), seed=0):
    kwh = np.random.default_rng(seed).uniform(0, 2, (count, len(parts)))
    return pd.DataFrame(kwh, start_s + 3600 * np.arange(count), list(parts))


def write(assistant, kwh, home="home", verdicts=(), **options):
    with connect(assistant.server) as client:
        return write_statistics(client, home, "Home", dict(verdicts), kwh, **options)


def assert_holds(assistant, kwh, home="home"):
    held = assistant.hourly_kwh(home)
    pd.testing.assert_frame_equal(held, kwh, atol=1e-5, check_like=True, check_dtype=False)


def test_revisions_land_in_their_own_hour(assistant, start_s):
    kwh = hours(start_s, 48)
    assert write(assistant, kwh) == 96
    write(assistant, other_home := hours(start_s, 5, seed=1), "home2")
    assert write(assistant, kwh) == 0
    kwh.loc[kwh.index[40], "fridge"] = 0
    assert write(assistant, kwh) == 8
    assert_holds(assistant, kwh)

    # The fridge gives way to a freezer, in readings that cover only the middle hours.
    write(assistant, middle := hours(start_s + 36_000, 20, ("freezer", "other"), seed=2))
    assert_holds(assistant, pd.concat([kwh.drop(middle.index), middle]).sort_index().fillna(0))
    assert_holds(assistant, other_home, "home2")

    write(assistant, middle, verdicts={"freezer": "unreliable"})
    assistant.record([])
    names = {one["name"] for one in assistant.call("recorder/list_statistic_ids", statistic_type="sum")}
    assert "Home freezer (unreliable estimate)" in names
    with (
        pytest.raises(InputError, match="administrator"),
        connect(Server(assistant.address, assistant.users_token)) as client,
    ):
        write_statistics(client, "home", "Home", {}, kwh)


def test_old_hours_are_kept_but_missing_ones_are_written(stand_in, start_s):
    first, second = hours(start_s, 48), hours(start_s, 50, seed=1)
    write(stand_in, first[10:])
    write(stand_in, second, revise_from_s=start_s + 30 * 3600)
    assert_holds(stand_in, pd.concat([second[:10], first[10:30], second[30:]]))


def test_an_older_home_assistant_gets_the_keys_that_it_knows(stand_in, start_s):
    stand_in.version = "2025.6.1"
    write(stand_in, hours(start_s, 2))
    assert stand_in.metadata["wattsieve:home_other"].keys() & {"has_mean", "mean_type", "unit_class"} == {"has_mean"}


def test_any_name_gives_a_valid_id_of_its_own():
    keys = {statistic_id("home", part) for part in ("fridge", "kühl", "kähl", "冷蔵庫", "洗濯機", "_a__b_", "a_b")}
    assert len(keys) == 7
    assert all(re.fullmatch(r"wattsieve:home(_[a-z0-9]+)+", key) for key in keys)


def test_sending_revises_the_recent_hours_and_weekly_all(
    stand_in, recent, pull, assert_equals_disaggregate, monkeypatch
):
    def send(last=None):
        with connect(stand_in.server) as client:
            return revising.send_split(client, "home", "Home", wattsieve.load().split(read_recording(path)), last)

    monkeypatch.setattr(revising, "RECENT_S", 86_400)
    stand_in.record(states_of("sensor.house", recent.seconds, recent.mains))
    path = pull(stand_in, ("sensor.house", "grid"))
    record = send()
    right = assert_equals_disaggregate(stand_in, path)
    for stale in ({"revised_s": record["revised_s"] - revising.ALL_EVERY_S}, {"parts": ["other"]}):
        write(stand_in, right * 2)
        assert send(record) == record
        assert_holds(stand_in, pd.concat([right[:-25] * 2, right[-25:]]))
        send(record | stale)
        assert_holds(stand_in, right)
