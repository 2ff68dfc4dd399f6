import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wattsieve
from wattsieve.services.benchmark.methods import running
from wattsieve.services.benchmark.public_homes import seen_by_shipped_model
from wattsieve.services.benchmark.spec import read_spec
from wattsieve.services.fleet.cluster import local_client

pytestmark = pytest.mark.usefixtures("no_plots")

OWN = """
import numpy as np
import pandas as pd
from beside import WATTS

open("imported", "w").close()


class Plain:
    def __init__(self, seed, fail_on=None):
        assert seed != fail_on, "an unlucky seed"
        self.watts = WATTS + 10 * seed

    def fit(self, homes):
        print("fitting")
        assert list(homes[0]) == ["mains", "kettle", "fridge"]

    def predict(self, readings):
        assert list(readings) == ["mains"]
        return pd.DataFrame({"Kettle": self.watts, "fridge": 0.0}, readings.index)
"""


class NilmtkMean:
    def __init__(self, params):
        self.scale = params["scale"]

    def partial_fit(self, mains, appliances):
        for _, meters in appliances:
            assert [len(meter.dropna()) for meter in meters] == [len(meter["power", "active"]) for meter in mains]
        self.means = {name: pd.concat(meters).to_numpy(float).mean() * self.scale for name, meters in appliances}

    def disaggregate_chunk(self, mains):
        return [pd.DataFrame(self.means, range(len(meter.dropna()))) for meter in mains]


@pytest.fixture
def own(spec):
    Path("mine.py").write_text(OWN)
    Path("beside.py").write_text("WATTS = 5.0")
    return spec | {"seeds": 2, "methods": {"mine": {"class": "mine.py:Plain", "params": {"seed": "{seed}"}}}}


def left_out(**homes):
    homes = {name: {"path": f"{name}.csv"} for name in "abc"} | homes
    return {"protocol": "leave-one-out", "methods": ["mean"], "homes": homes}


def mae(result, method, appliance="kettle", home="a"):
    return result.scores.query("method == @method and appliance == @appliance and home == @home").mae.tolist()


def test_the_command_writes_every_output_and_resumes(run, folder, tables):
    Path("spec.toml").write_text(
        'methods = ["mean", "co"]\nperiod = ["60s", "5min"]\ntrain = [2024-01-01, 2024-01-03]\n'
        'test = [2024-01-03, 2024-01-05]\n[homes.a_1]\npath = "a.csv"\n[homes.b]\npath = "{data}/b.csv"\n'
    )
    printed = run("benchmark", "spec.toml", "--data", folder).stdout
    assert "Cells: 12 run, 0 already finished, 0 failed" in printed
    assert "Mean of the homes, 300 s" in printed
    scores, kettle = pd.read_csv("spec-results/scores.csv"), tables["a"].kettle
    row = scores.set_index(["home", "period_s", "method", "appliance"]).loc["a_1", 60, "mean", "kettle"]
    assert len(scores) == 24
    assert row.mae == pytest.approx((kettle[2880:] - kettle[:2880].mean()).abs().mean())
    assert pd.read_parquet(Path("spec-results", row.predictions)).kettle.iloc[0] == pytest.approx(kettle[:2880].mean())
    assert (
        rf"| a\_1, 60 s: kettle | {row.mae_of_zero:.1f} | {row.mae:.1f} |" in Path("spec-results/tables.md").read_text()
    )
    assert (
        rf"a\_1, 60 s: kettle & {row.mae_of_zero:.1f} & {row.mae:.1f} &" in Path("spec-results/tables.tex").read_text()
    )
    again = json.loads(
        run("benchmark", "spec.toml", "--data", folder, "--homes", "b", "--methods", "co", "--json").stdout
    )
    assert again["cells"] == {"ran": 0, "reused": 4, "failed": 0}
    assert list(again["tables"]["f1"]["rows"]["b, 60 s"]) == ["zero", "co"]
    assert [Path(file).read_bytes()[:4] for file in again["files"][3:]] == [b"\x89PNG"] * 3


def test_a_cell_runs_again_when_anything_that_it_depends_on_changes(spec, tables, monkeypatch):
    def ran(**options):
        return wattsieve.benchmark(spec, "out", **options).ran

    assert (ran(), ran(), ran(fresh=True)) == (2, 0, 2)
    tables["a"].assign(kettle=tables["a"].kettle.mask(np.arange(5760) == 7, 900)).to_csv("a.csv")
    assert ran() == 1
    spec["homes"]["a"]["test"][1] = "2024-01-04"
    assert ran() == 2
    for file in Path("out/cells").iterdir():
        file.write_bytes(file.read_bytes()[:-20])
    assert ran() == 2
    monkeypatch.setattr(running, "code_digest", lambda: "another release")
    assert ran() == 2


def test_new_thresholds_score_the_stored_predictions(spec):
    before, after = (wattsieve.benchmark(spec | more, "out") for more in ({}, {"on_watts": {"Kettle": 1}}))
    assert (after.ran, before.scores.recall[2], after.scores.recall[2]) == (0, 0, 1)


def test_a_class_runs_only_when_allowed(own):
    with pytest.raises(wattsieve.InputError, match=r"mine\.py:Plain.*--run-code"):
        wattsieve.benchmark(own)
    own["methods"]["mean"] = {}
    assert wattsieve.benchmark(own, methods="mean").ran == 2
    assert not Path("imported").exists()


def test_a_class_gets_each_seed_and_runs_again_when_a_file_beside_it_changes(own, tables, capsys):
    def errors(*levels):
        return pytest.approx([(tables["a"].kettle[2880:] - watts).abs().mean() for watts in levels])

    result = wattsieve.benchmark(own, "out", run_code=True)
    assert mae(result, "mine") == errors(5, 15)
    spread = result.tables["mae_by_appliance"].rows["a, 60 s: kettle"][1]
    assert (spread.mean, spread.sd) == pytest.approx(
        (np.mean(mae(result, "mine")), np.std(mae(result, "mine"), ddof=1))
    )
    assert not capsys.readouterr().out
    assert wattsieve.benchmark(own, "out", run_code=True).ran == 0
    Path("beside.py").write_text("WATTS = 105.0")
    assert mae(wattsieve.benchmark(own, "out", run_code=True), "mine") == errors(105, 115)


def test_a_class_can_save_itself_as_it_learns_and_as_it_splits(own):
    saving = "        assert type(pickle.loads(pickle.dumps(self))) is Plain\n        assert list("
    Path("mine.py").write_text("import pickle" + OWN.replace("        assert list(", saving))
    result = wattsieve.benchmark(own, run_code=True)
    assert (result.ran, result.failures) == (3, {})
    assert "mine" not in sys.modules


def test_a_span_that_the_readings_do_not_fill_is_noted(spec):
    assert not wattsieve.benchmark(spec).notes
    spec["homes"]["a"]["test"][1] = "2024-01-09"
    (note,) = wattsieve.benchmark(spec).notes
    assert note.endswith("to 2024-01-09 00:00 UTC has readings only from 2024-01-03 00:00 to 2024-01-04 23:59.")


def test_a_failed_seed_is_not_hidden_by_the_others_and_is_tried_again(own):
    own["methods"]["mine"]["params"]["fail_on"] = 1
    for reused in (0, 2):
        result = wattsieve.benchmark(own, "out", run_code=True)
        assert result.failures == {"mine on a at 60 s, seed 1": "AssertionError: an unlucky seed (mine.py, line 11)"}
        assert (result.reused, result.tables["mae"].rows["a, 60 s"][1]) == (reused, "failed")


@pytest.mark.parametrize(("target", "said"), [("mine.py:Plane", "defines no Plane"), ("json:JSONDecoder", "needs fit")])
def test_a_class_that_cannot_serve(own, target, said):
    with pytest.raises(wattsieve.InputError, match=said):
        wattsieve.benchmark(own | {"methods": {"mine": {"class": target}}}, run_code=True)


def test_a_class_that_its_module_loads_on_first_use(own):
    Path("lazy.py").write_text(
        "def __getattr__(name):\n    if name != 'Plain':\n        raise AttributeError(name)\n"
        "    from mine import Plain\n    return Plain"
    )
    own["methods"]["mine"]["class"] = "lazy.py:Plain"
    result = wattsieve.benchmark(own, run_code=True)
    assert (result.ran, result.failures) == (3, {})


def test_a_nilmtk_class_learns_from_homes_with_gaps_and_with_different_appliances(folder, tables):
    tables["b"].drop(columns="fridge").assign(mains=tables["b"].mains.mask(np.arange(5760) // 100 == 5)).to_csv("b.csv")
    spec = left_out() | {"methods": {"mean": {}, "theirs": {"class": NilmtkMean, "params": {"scale": 1}}}}
    scores = wattsieve.benchmark(spec).scores.set_index("method")
    np.testing.assert_allclose(scores.mae["theirs"], scores.mae["mean"], rtol=1e-5)


def test_a_file_of_predictions(spec, tables):
    spec["methods"] = {"theirs": {"predictions": "{home}-{period}.csv"}}
    (tables["a"][["kettle"]] + 3).to_csv("a-60s.csv")
    result = wattsieve.benchmark(spec, "out")
    assert (mae(result, "theirs"), mae(result, "theirs", "fridge")) == ([3], mae(result, "zero", "fridge"))
    assert [note for note in result.notes if note.startswith("theirs on a: ") and "fridge" in note]
    (tables["a"][["kettle"]] + 4).to_csv("a-60s.csv")
    assert mae(wattsieve.benchmark(spec, "out"), "theirs") == [4]
    tables["a"].resample("5min").mean().to_csv("a-60s.csv")
    with pytest.raises(wattsieve.InputError, match=r"theirs on a at 60 s: .*300"):
        wattsieve.benchmark(spec)


def test_times_with_no_offset_are_never_shifted_by_the_homes_zone(spec, tables):
    kettle = tables["a"][["kettle"]].tz_localize(None)

    class Oracle:
        def fit(self, homes):
            pass

        def predict(self, readings):
            return kettle

    kettle.to_csv("theirs.csv")
    spec["methods"] = {"mine": {"class": Oracle}, "theirs": {"predictions": "theirs.csv"}}
    spec["homes"]["a"]["zone"] = "Europe/London"
    assert mae(wattsieve.benchmark(spec, methods="theirs"), "theirs") == [0]
    spec["homes"]["a"]["zone"] = "Europe/Paris"
    assert mae(wattsieve.benchmark(spec, methods="mine"), "mine") == [0]
    with pytest.raises(wattsieve.InputError, match=r"theirs\.csv: its times have no offset"):
        wattsieve.benchmark(spec)


def test_a_home_that_is_left_out_teaches_nothing_under_any_name(folder, tables):
    kettles = {name: table.kettle for name, table in tables.items()}
    result = wattsieve.benchmark(left_out(again={"path": "a.csv", "train": ["2024-01-01", "2024-01-02"]}))
    assert mae(result, "mean") == pytest.approx(
        [(kettles["a"] - pd.concat([kettles["b"], kettles["c"]]).mean()).abs().mean()]
    )
    assert list(result.scores.home.unique()) == ["a", "b", "c"]
    shutil.copy("a.csv", "copy.csv")
    with pytest.raises(wattsieve.InputError, match="'a' and 'copy' have the same mains"):
        wattsieve.benchmark(left_out(copy={"path": "copy.csv"}))
    twins = left_out(a={"path": "a.csv", "known_as": "Flat 1"}, copy={"path": "copy.csv", "known_as": "flat1"})
    assert mae(wattsieve.benchmark(twins), "mean") == mae(result, "mean")


def test_results_never_replace_or_join_the_readings(spec, folder):
    shutil.copy("a.csv", "scores.csv")
    spec["homes"]["a"]["path"] = "scores.csv"
    with pytest.raises(wattsieve.InputError) as caught:
        wattsieve.benchmark(spec, ".")
    assert caught.value.message.code == "output_is_input"
    Path("home").mkdir()
    spec["homes"]["a"]["path"] = Path(shutil.copy("a.csv", "home")).parent
    with pytest.raises(wattsieve.InputError, match="holds the readings of 'a'"):
        wattsieve.benchmark(spec, "home")


def write_house(folder, table, mains=("aggregate",)):
    folder.mkdir(parents=True)
    columns = [*((label, table.mains / len(mains)) for label in mains), *table.drop(columns="mains").items()]
    (folder / "labels.dat").write_text("".join(f"{at} {label}\n" for at, (label, _) in enumerate(columns, 1)))
    for number, (_, watts) in enumerate(columns, 1):
        watts.set_axis(table.index.as_unit("s").astype(int)).to_csv(
            folder / f"channel_{number}.dat", sep=" ", header=False
        )


def test_the_shipped_model_is_flagged_on_the_homes_that_it_learnt_from(folder, tables):
    write_house(folder / "dale/house_2", tables["a"][:1440])
    write_house(folder / "dale/house_5", tables["b"][:1440])
    homes = {"two": {"house": 2}, "five": {"house": 5}}
    result = wattsieve.benchmark({"path": "dale", "period": 60, "methods": ["shipped"], "homes": homes})
    shipped = result.scores.query("method == 'shipped'")
    assert dict(zip(shipped.home, shipped.pretrained_on, strict=True)) == {"two": "yes", "five": "no"}
    assert list(result.tables["mae"].rows) == ["two, 60 s †", "five, 60 s", "Mean of the homes, 60 s †"]
    assert "† The shipped model learnt from this home" in repr(result)
    assert {*shipped.verdict, *shipped.proved} <= {"good", "rough", "unreliable"}


@pytest.mark.parametrize(
    ("home", "seen"),
    [
        ({"path": "redd/house_3"}, "no"),
        ({"path": "CLEAN_House2.csv"}, "yes"),
        ({"path": ".", "house": 20}, "no"),
        ({"path": "house_2.csv"}, "unknown"),
        ({"path": "UK-DALE.h5", "house": "building1"}, "yes"),
        ({"path": "mine.h5", "house": 1}, "unknown"),
        ({"path": "a.csv", "known_as": "REFIT house 21"}, "yes"),
        ({"path": "a.csv", "known_as": "AMPds2"}, "yes"),
    ],
)
def test_which_public_home_files_are(folder, tables, home, seen):
    write_house(folder / "redd/house_3", tables["a"][:5], mains=("mains", "mains"))
    Path("CLEAN_House2.csv").write_text("Time,Unix,Aggregate,Appliance1\n")
    shutil.copy("a.csv", "house_2.csv")
    assert seen_by_shipped_model(read_spec({"methods": "shipped", "homes": {"one": home}}).homes[0]) == seen


def test_a_cluster_gives_the_same_scores_and_cells(own, tables):
    tables["a"].to_csv("theirs.csv")
    own["methods"] |= {"co": {}, "theirs": {"predictions": "theirs.csv"}}
    with local_client(1) as client:
        there = wattsieve.benchmark(own, "out", scheduler=client, run_code=True)
        cell = there.scores.predictions[0]
        assert any(
            "run_cell" in str(entry)
            for entry in client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.task_prefixes))
        )
    here = wattsieve.benchmark(own, run_code=True)
    pd.testing.assert_frame_equal(there.scores.loc[:, :"proved"], here.scores.loc[:, :"proved"])
    assert Path("out", cell).exists()
    assert (there.ran, wattsieve.benchmark(own, "out", run_code=True).reused) == (5, 5)


def test_a_worker_with_other_code_refuses(home):
    task = running.Task((), home.only(["mains"]), ("kettle",))
    method = read_spec({"methods": "zero", "homes": {"a": {"path": "a"}}}).methods["zero"]
    assert "another version" in running.run_cell(task, method, 0, key="the client's")
