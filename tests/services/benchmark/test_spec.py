import re
from pathlib import Path

import pytest

import wattsieve
from wattsieve.services.benchmark.spec import read_spec

ROOT = Path(__file__).parents[3]
SPEC = """
methods = ["mean"]
[homes.a]
path = "a.csv"
train = [2024-01-01, 2024-01-03]
test = [2024-01-03, 2024-01-05]
"""


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("methods", "method", "no key 'method'. Did you mean 'methods'?"),
        ('"mean"', '"mean", "fhm"', "no method 'fhm'. Did you mean 'fhmm'?"),
        ("train", "trian", "spec.toml [homes.a]: There is no key 'trian'. Did you mean 'train'?"),
        ('["mean"]', "{context = {efort = 1}}", "[methods.context]: There is no key 'efort'. Did you mean 'effort'?"),
        ('["mean"]', "{context = {effort = 20}}", "'effort' cannot be 20"),
        ('["mean"]', "{context = {effort = true}}", "'effort' cannot be True"),
        ('["mean"]', "{unet = {steps = 50.5}}", "whole number"),
        ('["mean"]', '{anfis = {features = "wats"}}', "Did you mean 'watts'?"),
        ('["mean"]', '{mine = {prediction = "a.csv"}}', "Did you mean 'predictions'?"),
        ('["mean"]', '{mine = {predictions = "absent.csv"}}', "mine on a at 60 s: "),
        ('["mean"]', '{mine = {class = "mine.py"}}', '"file.py:Class"'),
        ('["mean"]', '{zero = {kind = "mean"}}', "'zero' cannot be used"),
        ('["mean"]', "[]", "'methods' cannot be []"),
        ("methods", "seeds = [1, 1]\nmethods", "different whole numbers"),
        ("methods", "seeds = 0\nmethods", "'seeds' cannot be 0"),
        ("methods", 'protocol = "leave one out"\nmethods', "Did you mean 'leave-one-out'?"),
        ("methods", 'protocol = "leave-one-out"\nmethods', "only other homes count"),
        ("methods", 'period = "fast"\nmethods', "'period' cannot be 'fast'"),
        ("methods", 'appliances = ["kettle", "frdge"]\nmethods', "No home has readings of 'frdge'"),
        ("methods", "on_watts = {ketle = 5}\nmethods", "No home has readings of 'ketle'"),
        ("path", 'appliances = ["kettle", "frdge"]\npath', "no submeter with readings 'frdge'"),
        ("[2024-01-03,", "[2024-01-02,", "overlap, from 2024-01-02 00:00 to 2024-01-03 00:00 UTC"),
        ("[2024-01-03,", "[2024-01-03T00:00:00+01:00,", "overlap, from 2024-01-02 23:00"),
        ("[2024-01-03,", '["03/01/2024",', "a start and a later end"),
        ("2024-01-05]", "2024-01-02]", "a start and a later end"),
        ("[2024-01-03, 2024-01-05]", "[2025-01-03, 2025-01-05]", "between the span's start and the span's end"),
        ("path", 'zone = "London"\npath', "spec.toml [homes.a]: 'zone' 'London'"),
        ("path", "seeds = 2\npath", "'seeds' does not belong here. Put it at the top"),
        ("methods", 'zone = "UTC"\nmethods', "'zone' does not belong here. Put it in each home's table"),
        ("test =", "# ", "'test' is missing"),
        ("train =", "# ", "no 'train' span"),
        ("path =", "# ", "'path' is missing"),
        ("a.csv", "absent.csv", "absent.csv"),
        ("a.csv", "{data}/a.csv", "Give --data, or set WATTSIEVE_DATA"),
        ("homes.a", 'homes."../a"', "cannot be used as a name"),
        ("[homes.a]", "[[homes]]", "'homes' cannot be"),
        ("[homes.a]", "[homes.a", "not a spec in TOML"),
    ],
)
def test_a_mistake_is_named_before_any_work(folder, monkeypatch, old, new, said):
    monkeypatch.delenv("WATTSIEVE_DATA", raising=False)
    Path("spec.toml").write_text(SPEC.replace(old, new))
    with pytest.raises(wattsieve.InputError, match=re.escape(said)):
        wattsieve.benchmark("spec.toml", "results")
    assert not Path("results").exists()


@pytest.mark.parametrize(
    "content",
    [
        SPEC.encode("utf-8-sig"),
        SPEC.replace("\n", "\r\n").encode("utf-16"),
        re.sub(r'"(.*?)"', r"“\1”", SPEC).encode(),
        re.sub(r"(2024-\d\d-\d\d)", r'"\1 00:00"', SPEC).replace('["mean"]', '"zero, mean"').encode(),
    ],
)
def test_a_spec_as_people_save_it(tmp_path, content):
    (path := tmp_path / "spec.toml").write_text(SPEC)
    clean = read_spec(path)
    path.write_bytes(content)
    assert read_spec(path) == clean


def test_paths_start_from_the_spec_or_the_data_folder(tmp_path, monkeypatch):
    (path := tmp_path / "spec.toml").write_text(SPEC.replace('"a.csv"', '["a.csv", "{data}/b.csv"]'))
    monkeypatch.setenv("WATTSIEVE_DATA", "/recordings")
    assert read_spec(path).homes[0].paths == (tmp_path / "a.csv", Path("/recordings/b.csv"))
    assert read_spec(path, "given").homes[0].paths[1] == Path.cwd() / "given/b.csv"


def test_the_specs_for_the_published_data_sets_state_the_manuals_tasks():
    def tasks(*names):
        homes = [home for name in names for home in read_spec(ROOT / f"benchmarks/specs/{name}.toml", "data").homes]
        return {home.name: (home.periods, home.train, home.test) for home in homes}

    assert len(published := tasks("ukdale", "refit", "redd")) == 5
    assert published.items() <= tasks("accuracy").items()


def test_the_manuals_specs_are_valid(tmp_path):
    specs = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/benchmarking.md").read_text(), re.DOTALL)
    assert specs
    for text in specs:
        (tmp_path / "spec.toml").write_text(text if "[homes." in text else text + SPEC.split('["mean"]')[1])
        assert len(read_spec(tmp_path / "spec.toml", "data").methods) > 1
