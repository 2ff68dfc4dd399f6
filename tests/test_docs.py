"""Run the commands and the Python that the manual shows, on simulated files under the names that it uses."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import typer.main
from typer.testing import CliRunner

import wattsieve
from wattsieve.cli.app import app
from wattsieve.engines.context.settings import Settings
from wattsieve.insights.tariffs.example_tariffs import example_tariff
from wattsieve.signal.runs import find_runs
from wattsieve.training.remix import training_sets

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a broker, a cluster, a public data set or minutes. Their own tests run them; here they are only parsed.
ONLY_PARSED = re.compile(r"wattsieve (live|serve|fleet|reproduce|benchmark|demo)|ukdale/|refit/|\.h5")


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [text for language, text in found if language in languages]


def commands(page):
    lines = "".join(blocks(page, "", "sh")).replace("\\\n", " ").splitlines()
    return [re.sub(r" \[.*", "", line) for line in lines if line.startswith("wattsieve ")]


@pytest.fixture(scope="module")
def files(home, model_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    labelled = home.rows(0, 4 * 2880).coarsened(2).to_frame()[["mains", "kettle", "dishwasher"]]
    (folder / "exports").mkdir()
    labelled[["mains"]].shift(310, "D").to_csv(folder / "exports" / "january.csv")
    for name in ("home", "house_a", "house_b", "later"):
        labelled.to_csv(folder / f"{name}.csv")
    for name in ("readings", "history", "mains", "week"):
        labelled[["mains"]].to_csv(folder / f"{name}.csv")
    for phase in "abc":
        (labelled[["mains"]] / 3).to_csv(folder / f"phase_{phase}.csv")
    spans = labelled.index[np.ravel(find_runs(labelled.kettle.to_numpy() > 100))].astype(str).to_numpy().reshape(-1, 2)
    marks = "".join(f"kettle,{start},{end}\n" for start, end in spans)
    for name in ("intervals", "marks"):
        (folder / f"{name}.csv").write_text(f"appliance,start,end\n{marks}")
    half_hours = home.coarsened(60).to_frame()
    half_hours[["mains"]].to_csv(folder / "half_hours.csv")
    half_hours[["mains", "dishwasher"]].to_csv(folder / "half_hours_with_submeter.csv")
    half_hours.assign(temperature=10.0)[["temperature"]].to_csv(folder / "weather.csv")
    (folder / "tariff.toml").write_text(example_tariff("night"))
    (folder / "other.toml").write_text("price = 0.2")
    shutil.copy(model_path, folder / "home.model")
    return folder


@pytest.fixture
def workplace(files, tmp_path, monkeypatch):
    """A copy of the files as the working folder, with training cut to its least, since accuracy is tested elsewhere."""
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    monkeypatch.setattr(Settings, "scaled", lambda self, count, least: least // 2)
    monkeypatch.setattr(training_sets, "_REMIXES", 1)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands(page, workplace):
    for line in commands(page):
        arguments = shlex.split(line.split(" > ")[0], comments=True)[1:]
        if ONLY_PARSED.search(line):
            typer.main.get_command(app).commands[arguments[0]].make_context("wattsieve", arguments[1:])
        else:
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert result.exit_code == 0, f"{line}\n{result.output}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python(page, workplace):
    features = np.random.default_rng(0).normal(size=(120, 2))
    labels = (features[:, 0] > 0).astype(int)
    source = "\n".join(blocks(page, "python"))
    names = {"wattsieve": wattsieve, "X": features, "y": labels, "X_new": features}
    exec(source, names)
    assert all(name in names for name in re.findall(r"^(\w+) = ", source, re.MULTILINE))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
