from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from wattsieve.core.weather import Weather
from wattsieve.engines.interface import Estimate
from wattsieve.services.app.estimates import Estimates
from wattsieve.workflows.models import load


@pytest.fixture(scope="module")
def days(home):
    return home.rows(0, 3 * 2880).only(["mains"])


def files(folder):
    """A file that is written again has a new inode and time."""
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.iterdir()}


def split_alike(folder, model, readings, names=None):
    """Splits as one analysis does, checks the result against a plain split's, and gives the files that are left."""
    estimates = Estimates(folder)
    kept, plain = (one.split(readings, names=names) for one in (estimates.keeping(model), model))
    assert kept.to_frame().equals(plain.to_frame())
    assert kept.judgements == plain.judgements
    estimates.drop_unused()
    return files(folder)


@pytest.mark.parametrize("is_shipped", [True, False])
def test_a_name_or_another_file_name_reuses_the_estimates(tmp_path, model, days, is_shipped):
    model = load() if is_shipped else model
    first = split_alike(tmp_path, model, days)
    assert first
    assert split_alike(tmp_path, model, replace(days, source="other.csv"), "kettle=urn,fridge=other") == first


def test_other_readings_settings_or_models_reuse_none(tmp_path, model, days):
    mains = days.mains.copy()
    mains[4000] += 1
    changes = [
        {},
        {"channels": {"mains": mains}},
        {"zone": "Asia/Tokyo"},
        {"start_s": days.start_s + 3600},
        {"weather": Weather(np.array([days.start_s]), np.float32([9]))},
    ]
    left = [split_alike(tmp_path, model, replace(days, **change)) for change in changes]
    left.append(split_alike(tmp_path, load(), days))
    assert len({name for one in left for name in one}) == sum(map(len, left)) == len(left)


@pytest.mark.parametrize("damage", [lambda _: b"", lambda old: old[:-200], lambda old: old[:900] + b"x" + old[901:]])
def test_a_damaged_file_is_made_again(tmp_path, model, days, damage):
    (name,) = split_alike(tmp_path, model, days)
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    damaged = files(tmp_path)
    assert split_alike(tmp_path, model, days) != damaged


def test_damage_to_any_byte_is_noticed(tmp_path):
    made, estimate = [], Estimate.of_watts(np.zeros((2, 3000), np.float32))
    engine, estimates = SimpleNamespace(estimate=lambda block: made.append(block) or estimate), Estimates(tmp_path)
    estimates.of(engine, None, "key")
    (path,) = estimates.used
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        estimates.of(engine, None, "key")
    np.testing.assert_equal(vars(estimates.of(engine, None, "key")), vars(estimate))
    assert len(made) == 1 + len(whole)


def test_estimates_that_cannot_be_kept_do_not_stop_the_split(tmp_path, model, days):
    (blocked := tmp_path / "estimates").touch()
    assert Estimates(blocked).keeping(model).split(days).to_frame().equals(model.split(days).to_frame())


def test_a_folder_that_a_file_server_adds_is_left_alone(tmp_path, model, days):
    (tmp_path / "@eaDir").mkdir()
    assert "@eaDir" in split_alike(tmp_path, model, days)


def test_the_app_estimates_again_for_new_readings_but_not_for_a_tariff_or_a_name(upload, pumped):
    visitor = upload({"first.csv": pumped.iloc[:-1440].to_csv()})
    visitor.wait()
    first = files(folder := visitor.home.folder / "estimates")
    visitor.post("tariffs", price="0.3")
    visitor.wait()
    visitor.post("appliances", column="kettle", name="urn")
    assert "Urn" in visitor.text("report")
    assert files(folder) == first
    visitor.post("readings", files={"last.csv": pumped.iloc[-1440:].to_csv()})
    visitor.wait()
    assert files(folder).keys().isdisjoint(first)
