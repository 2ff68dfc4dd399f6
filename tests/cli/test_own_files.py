"""No command writes over what it reads, or reads what wattsieve wrote as measurements."""

import gzip
import json

import pytest

from wattsieve.readings.writing import write_blocks

COMMANDS = {
    "disaggregate": ["disaggregate", "-o"],
    "train": ["train", "-o"],
    "homes": ["train", "--homes", "-o"],
    "adapt": ["adapt", "-o"],
    "discover": ["discover", "-o"],
    "daily": ["report", "-o", "page.html", "--daily"],
    "activations": ["report", "-o", "page.html", "--activations"],
}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def unreadable(tmp_path):
    """Files that no reader accepts, so a refusal shows that it came before the reading."""
    for name in ("ex/week.csv", "set/house_1/labels.dat", "set/house_1/channel_1.dat", "set/house_1/channel_2.dat"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("precious")
    (tmp_path / "ex/older.csv.gz").write_bytes(gzip.compress(b"precious"))
    (tmp_path / "outside.csv").write_text("precious")
    (tmp_path / "ex/linked.csv").symlink_to("../outside.csv")
    (tmp_path / "hard.csv").hardlink_to(tmp_path / "ex/week.csv")
    for name, target in (("packed", "ex/older.csv.gz"), ("labels", "set/house_1/labels.dat")):
        (tmp_path / f"{name}.csv").symlink_to(target)
    (tmp_path / "mains.csv").symlink_to("set/house_1/channel_1.dat")
    return contents(tmp_path)


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("ex", "ex/week.csv"),
        ("ex", "outside.csv"),
        ("ex", "hard.csv"),
        ("ex", "packed.csv"),
        ("ex/week.csv", "missing/../ex/week.csv"),
        ("set", "mains.csv"),
        ("set/house_1", "labels.csv"),
        ("set/house_1/channel_2.dat", "mains.csv"),
    ],
)
def test_no_output_replaces_readings(call, tmp_path, unreadable, command, source, output):
    assert "also an input" in call(*command, output, source, status=2).stderr
    assert contents(tmp_path) == unreadable


@pytest.mark.parametrize(
    "arguments",
    [
        "disaggregate set --model outside.csv -o outside.csv",
        "train set --labels outside.csv -o outside.csv",
        "report set --tariff outside.csv -o page.html --daily outside.csv",
        "report set --model outside.csv -o page.html --activations outside.csv",
        "reproduce anfis set --signatures outside.csv -o plots",
        "reproduce evolved ex -o plots",
    ],
)
def test_no_output_replaces_another_input(call, tmp_path, unreadable, arguments):
    (tmp_path / "plots").mkdir()
    (tmp_path / "plots/errors.png").symlink_to("../outside.csv")
    assert "also an input" in call(*arguments.split(), status=2).stderr
    assert (tmp_path / "outside.csv").read_text() == "precious"


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("is_glob", [False, True], ids=["folder", "glob"])
def test_outputs_beside_the_readings_change_nothing(call, tmp_path, home, model_path, suffix, is_glob):
    folder = tmp_path / "ex"
    write_blocks([home.rows(0, 2 * 2880)], folder / "days.csv")
    (folder / "home.model").write_bytes(model_path.read_bytes())

    def everything():
        def printed(command, *options):
            return call(command, *(sorted(folder.iterdir()) if is_glob else [folder]), *options).stdout

        model = ("--model", model_path)
        tables = ("--daily", "ex/daily.csv", "--activations", "ex/runs.csv")
        found = [
            json.loads(printed("evaluate", *model, "--json"))["appliances"],
            printed("disaggregate", *model, "-o", f"ex/split.{suffix}"),
            printed("discover", "-o", "ex/found.csv"),
            json.loads(printed("report", "-o", "ex/page.html", *tables, "--json"))["appliances"],
        ]
        return found, {path: content for path, content in contents(folder).items() if path.suffix != ".html"}

    assert everything() == everything()
    assert f"Left out split.{suffix}, which is a split" in call("inspect", folder).stdout


def test_a_split_alone_is_reported_but_is_not_the_truth(call, tmp_path, home, model):
    write_blocks([model.split(home.rows(0, 2880)).watts], tmp_path / "ex/split.csv")
    figures = json.loads(call("report", "ex/split.csv", "-o", "page.html", "--json").stdout)
    assert figures["appliances"]["kettle"]["verdict"] == "unchecked"
    assert "estimates and not submeters" in call("reproduce", "evolved", "ex", status=2).stderr
    assert "also an input" in call("disaggregate", "ex", "-o", "ex/split.csv", status=2).stderr


def test_measurements_that_look_like_a_split_are_not_replaced(call, tmp_path, home, model_path):
    write_blocks([home.rows(0, 2880)], tmp_path / "ex/first.csv")
    table = home.rows(2880, 5760).to_frame()[["mains", "kettle"]].astype(int)
    table.assign(other=table["mains"] - table["kettle"]).to_csv(tmp_path / "ex/second.csv")
    before = contents(tmp_path)
    assert "also an input" in call("disaggregate", "ex", "--model", model_path, "-o", "ex/second.csv", status=2).stderr
    assert contents(tmp_path) == before
