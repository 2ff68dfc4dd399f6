"""The catalogue's records, and the guide to adding one."""

import importlib
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from shipped import bank, recorded

import wattsieve
from wattsieve.appliances.catalogue import KINDS, kind_of
from wattsieve.appliances.names import canonical_name
from wattsieve.appliances.simulator import simulate_home
from wattsieve.insights.advice.flexibility import default_flexibility
from wattsieve.insights.tariffs.example_tariffs import example_tariff
from wattsieve.readings.columns.headers import parse_header
from wattsieve.readings.sources import read_recording

GUIDE = Path(__file__).parents[2] / "docs" / "extending.md"


def test_no_name_belongs_to_two_kinds():
    for kind in KINDS:
        assert all(kind_of(name) is kind for name in (kind.name, *kind.aliases))
        assert all(canonical_name(spelling) == kind.name for spelling in (kind.name, *kind.synonyms.split()))
        assert not kind.counts_as or kind_of(kind.counts_as).is_shipped


def test_an_alias_keeps_its_name_and_behaves_as_its_kind():
    assert canonical_name("Dryer") == "dryer"
    assert kind_of("dryer").name == "tumble_dryer"
    assert default_flexibility("dryer_2").minutes.sum() == 16 * 60


@pytest.fixture
def add_kind():
    """Adds the guide's record to the catalogue, where the guide says to."""
    imports, record = re.search(r"```python\n(.*?)\n\n(Kind\(.*?)```", GUIDE.read_text(), re.DOTALL).groups()
    names, before = {}, list(KINDS)
    exec(imports, names)

    def add_kind():
        KINDS.insert(KINDS.index(kind_of("cooker")), eval(record, names))
        # A user edits the source, and so starts with no header remembered.
        parse_header.cache_clear()

    yield add_kind
    KINDS[:] = before
    parse_header.cache_clear()


@pytest.fixture(scope="module")
def table():
    """Six simulated days, with a 2.1 kW load that runs for 80 minutes each afternoon."""
    table = simulate_home(6, 60, seed=3).to_frame()[["mains"]].dropna()
    minutes = table.index.hour * 60 + table.index.minute
    tub = 2100.0 * ((minutes >= 13 * 60) & (minutes < 13 * 60 + 80))
    return table.assign(mains=table.mains + tub, Jacuzzi=tub)


def test_a_new_kinds_synonym_is_read(add_kind, table):
    assert list(wattsieve.read(table)) == ["mains", "jacuzzi"]
    add_kind()
    assert list(wattsieve.read(table)) == ["mains", "hot_tub"]


def test_advice_moves_a_new_kind(add_kind, table, tmp_path):
    (tariff := tmp_path / "night.toml").write_text(example_tariff("night"))
    assert not wattsieve.make_report(table, tariff=tariff).figures["shifting"]["appliances"]
    add_kind()
    assert wattsieve.make_report(table, tariff=tariff).figures["shifting"]["appliances"]["hot_tub"]["saving"] > 1


def test_the_build_mixes_a_new_kind_from_its_recording(add_kind, table, tmp_path, monkeypatch):
    table.to_parquet(tmp_path / "spa.parquet")
    add_kind()
    monkeypatch.setattr(recorded, "home_files", lambda: [("spa", read_recording(tmp_path / "spa.parquet"))])
    monkeypatch.setattr(recorded, "_plugs", list)
    # The module lists its targets when it is imported.
    monkeypatch.delitem(sys.modules, "shipped.homes", raising=False)
    homes = importlib.import_module("shipped.homes")
    del sys.modules["shipped.homes"]
    mixer = homes.Mixer(bank.Bank.open(tmp_path / "bank", size=2), lambda home: True)
    read = [home.read(0, 2000, d) for home, d in map(mixer.home, range(120)) if home.period_s == 60]
    watts = np.concatenate([labels[homes.TARGETS.index("hot_tub")] for _, labels, _ in read])
    mains = np.concatenate([minutes.filled.ravel() for minutes, _, _ in read])
    assert np.median(watts[watts > 0]) == pytest.approx(2100, rel=0.2)
    assert np.mean(mains[watts > 0] >= 0.9 * watts[watts > 0]) > 0.8
