"""The package as a Python user meets it: names, keywords, help, completion, the reference and the notebook."""

import inspect
import pydoc
import subprocess
import sys
import tomllib
from dataclasses import fields
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import api_reference
import jedi
import nbclient
import nbformat
import pandas as pd
import pytest

import wattsieve
from wattsieve.readings.keywords import Options
from wattsieve.readings.options import ReadOptions

ROOT = Path(__file__).parents[1]
PUBLIC = {name: getattr(wattsieve, name) for name in wattsieve.__all__}
TAKE_A_SOURCE = [
    one
    for one in (*PUBLIC.values(), *vars(wattsieve.Model).values())
    if inspect.isfunction(one) and inspect.signature(one).parameters.keys() & {"source", "truth"}
]


def test_importing_and_listing_the_package_loads_nothing_heavy():
    code = "import sys, wattsieve; dir(wattsieve); print(*sys.modules); wattsieve.fuzzy.__all__"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in loaded if name.startswith(("numpy", "pandas", "wattsieve"))] == ["wattsieve"]


def test_dir_help_and_version():
    assert {name for name in dir(wattsieve) if not name.startswith("_")} == {*PUBLIC, "fuzzy"}
    assert wattsieve.__version__ == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    text = pydoc.plaintext.document(wattsieve)
    assert all(one.__doc__.splitlines()[0] in text for one in PUBLIC.values())


def test_an_editor_completes_every_name_without_running_anything():
    def completions(code):
        return {one.name for one in jedi.Script(f"import wattsieve\n{code}", project=project).complete()}

    project = jedi.Project(ROOT / "src")
    assert completions("wattsieve.") >= {*PUBLIC, "__version__"}
    assert "verdicts" in completions("wattsieve.load().")
    assert "verdicts" in completions("wattsieve.train('a.csv').")


@pytest.mark.parametrize("function", TAKE_A_SOURCE, ids=lambda one: one.__qualname__)
def test_every_reading_option_is_a_keyword_and_a_slip_is_named(function):
    assert {one.name for one in fields(ReadOptions)} == {*Options.__annotations__, "appliances"}
    assert inspect.signature(function).parameters.keys() >= {one.name for one in fields(ReadOptions)}
    with pytest.raises(TypeError, match=rf"^{function.__name__}\(\) .* 'timezone'\. Did you mean 'zone'\?"):
        function("a.csv", timezone="UTC")
    with pytest.raises(TypeError, match=r"'xyz'\. It takes .*date_order"):
        function("a.csv", xyz=1)


@pytest.fixture(scope="module")
def export(home, tmp_path_factory):
    """A file that only the options can explain, those options in Python's types, and the table that it holds."""
    clean, path = home.rows(0, 2 * 2880).to_frame()[["mains", "kettle"]], tmp_path_factory.mktemp("api") / "export.csv"
    odd = pd.DataFrame({"a": clean["mains"] / 2000, "b": clean["mains"] / 2000, "c": clean["kettle"]})
    odd.tz_convert("Asia/Tokyo").to_csv(path, date_format="%m/%d/%Y %H:%M:%S")
    options = {
        "zone": ZoneInfo("Asia/Tokyo"), "date_order": "mdy", "mains": ["a", "b"], "rename": {"c": "kettle"},
        "unit": {"a": "kW", "b": "kW", "c": "W"}, "period": timedelta(minutes=1), "start": datetime(2024, 3, 4, 12),
    }  # fmt: skip
    table = wattsieve.read(path, **options)
    expected = clean.resample("min").mean().loc["2024-03-04 03:00":]
    pd.testing.assert_frame_equal(table[expected.columns], expected, check_freq=False, check_dtype=False, rtol=1e-4)
    return path, options, table


@pytest.mark.parametrize(
    "job",
    [
        lambda source, model, **options: wattsieve.disaggregate(source, model, **options),
        lambda source, model, **options: model.disaggregate(source, **options),
        lambda source, model, **options: wattsieve.evaluate(source, model, ["kettle"], **options),
        lambda source, model, **options: wattsieve.discover(source, **options),
        lambda source, model, **options: wattsieve.adapt(source, ["kettle"], **options).engine.profiles["kettle"].watts,
        lambda source, model, **options: wattsieve.train(source, engine="evolved", **options).span,
        lambda source, model, **options: wattsieve.explain(source, model, at="2024-03-05 09:00", **options)["start"],
    ],
    ids=["disaggregate", "Model.disaggregate", "evaluate", "discover", "adapt", "train", "explain"],
)
def test_options_give_what_reading_first_gives(job, export, model):
    path, options, table = export
    direct, read_first = job(path, model, **options), job(table, model)
    assert direct.equals(read_first) if isinstance(direct, pd.DataFrame) else direct == read_first


@pytest.mark.parametrize("arguments", [(0,), (1.5,), (10**6,), (1, 0)])
def test_a_simulation_out_of_range_is_refused(arguments):
    with pytest.raises(wattsieve.InputError, match="1 to 366 whole days"):
        wattsieve.simulate(*arguments)


def test_the_reference_is_that_of_the_docstrings():
    assert api_reference.PAGE.read_text() == api_reference.reference(), "Run scripts/api_reference.py."


def test_the_notebook_runs_in_a_kernel_and_shows_its_results(tmp_path, monkeypatch):
    notebook = nbformat.read(ROOT / "docs" / "tour.ipynb", as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    nbclient.NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    for cell in notebook.cells:
        shown = [kind for output in cell.get("outputs", ()) for kind in output.get("data", ())]
        assert shown.count("image/png") == cell.source.count("plot(") * (cell.cell_type == "code"), cell.source
        assert "text/html" in shown or cell.source.splitlines()[-1] not in ("model", "report")
        assert not [output.text for output in cell.get("outputs", ()) if output.get("name") == "stderr"]
