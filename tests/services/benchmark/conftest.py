import pandas as pd
import pytest

from wattsieve.appliances.simulator import simulate_home


@pytest.fixture(scope="session")
def tables():
    """Three simulated homes, of four days at 60 s from 2024-01-01."""
    homes = {name: simulate_home(4, period_s=60, seed=seed).to_frame() for seed, name in enumerate("abc")}
    start = pd.Timestamp("2024-01-01", tz="UTC")
    return {
        name: table[["mains", "kettle", "fridge"]].set_axis(table.index - table.index[0] + start).round()
        for name, table in homes.items()
    }


@pytest.fixture
def folder(tables, tmp_path, monkeypatch):
    """The working folder, with a.csv, b.csv and c.csv."""
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def spec(folder):
    spans = {"train": ["2024-01-01", "2024-01-03"], "test": ["2024-01-03", "2024-01-05"]}
    return {"methods": ["mean"], "homes": {"a": {"path": "a.csv", **spans}}}


@pytest.fixture
def no_plots(monkeypatch):
    """Drawing takes most of a small benchmark's time."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *arguments, **options: None)
