"""The catalogue's records, and the guide to adding one."""

import re
from pathlib import Path

import numpy as np
import public_homes
import pytest
from synthetic_homes import synthetic_home

import wattsieve
from wattsieve.appliances.catalogue import KINDS, kind_of
from wattsieve.appliances.names import canonical_name
from wattsieve.appliances.simulator import simulate_home
from wattsieve.insights.advice.flexibility import default_flexibility
from wattsieve.insights.tariffs.example_tariffs import example_tariff

GUIDE = Path(__file__).parents[2] / "docs" / "extending.md"


def test_no_name_belongs_to_two_kinds():
    for kind in KINDS:
        assert all(kind_of(name) is kind for name in (kind.name, *kind.aliases))
        assert all(canonical_name(spelling) == kind.name for spelling in (kind.name, *kind.synonyms.split()))
        assert not kind.counts_as or kind_of(kind.counts_as).pulse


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
    yield lambda: KINDS.insert(KINDS.index(kind_of("cooker")), eval(record, names))
    KINDS[:] = before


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


def test_the_build_asks_for_a_new_kinds_data_and_then_remixes_it(add_kind, table, data, tmp_path, monkeypatch):
    (tmp_path / "homes").mkdir()
    (tmp_path / "formats").mkdir()
    for shared in ("signatures", "formats/exports", "formats/ukdale", "homes/ukdale1_6s.parquet"):
        (tmp_path / shared).symlink_to(data / shared)
    table.to_parquet(tmp_path / "homes" / "spa_60s.parquet")
    monkeypatch.setenv("WATTSIEVE_DATA", str(tmp_path))
    monkeypatch.setattr(public_homes, "HOME_FILES", ["ukdale1_6s"])
    add_kind()
    with pytest.raises(SystemExit, match="hot_tub needs a home"):
        public_homes.read_library()

    public_homes.HOME_FILES.append("spa_60s")
    library = public_homes.read_library()
    homes = [synthetic_home(library, 60, 3000, np.random.default_rng(seed)) for seed in range(40)]
    watts, mains = (np.concatenate([home.channels[name] for home in homes]) for name in ("hot_tub", "mains"))
    assert np.median(watts[watts > 0]) == pytest.approx(2100, rel=0.2)
    assert np.mean(mains[watts > 0] >= 0.9 * watts[watts > 0]) > 0.99
