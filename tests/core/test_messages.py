import ast
import copy
import pickle
import re
import string
import tomllib
from pathlib import Path

import typer.main

import wattsieve
from wattsieve.cli.app import app
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message, as_flag, catalogue

PACKAGE = Path(wattsieve.__file__).parent
NODES = [(path, node) for path in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]


def fields_of(code):
    names = (name for text in catalogue()[code].values() for _, name, _, _ in string.Formatter().parse(text) if name)
    return {re.match(r"\w+", name)[0] for name in names} - {"option"}


def test_every_call_gives_the_fields_that_its_code_needs():
    """Most errors are rare, so a typing slip in one would otherwise wait for a user to find it."""
    calls = [
        (path, node)
        for path, node in NODES
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("InputError", "Message", "RefusedError")
        if isinstance(node.args[0], ast.Constant) and re.fullmatch(r"\w+", node.args[0].value)
    ]
    assert calls
    for path, call in calls:
        given, needed = {keyword.arg for keyword in call.keywords}, fields_of(call.args[0].value)
        assert None in given or needed <= given, f"{path}:{call.lineno}"


def test_every_code_is_used_and_defined_once():
    codes = [code for path in PACKAGE.glob("core/wording/*.toml") for code in tomllib.loads(path.read_text())]
    assert len(codes) == len(set(codes))
    assert set(codes) <= {node.value for _, node in NODES if isinstance(node, ast.Constant)}


def test_templates_name_only_real_options_and_never_as_flags():
    commands = typer.main.get_command(app).commands.values()
    flags = {flag for command in commands for parameter in command.params for flag in parameter.opts}
    for code, entry in catalogue().items():
        assert list(entry) in (["cause"], ["cause", "remedy"]), code
        text = " ".join(entry.values())
        assert not re.search(r"(?<![\w-])--[a-z]", text), code
        assert set(map(as_flag, re.findall(r"{option\.(\w+)}", text))) <= flags, code


def test_an_interface_can_word_the_options_in_its_own_way(monkeypatch):
    monkeypatch.setitem(
        catalogue(), "which", {"cause": "{day} has two meanings.", "remedy": "Give {option.date_order}."}
    )
    error = InputError("which", "a.csv", day="{1/2}")
    assert str(error) == "a.csv: {1/2} has two meanings. Give --date-order."
    assert (error.message.code, error.message.fields, error.message.options) == (
        "which",
        {"day": "{1/2}"},
        ["date_order"],
    )
    assert error.message.worded("remedy", str.upper) == "Give DATE_ORDER."
    assert error.__notes__ == ["In Python, --date-order is date_order=."]
    assert str(error.about("b.csv")).startswith("b.csv: {1/2}")


def test_messages_survive_copying_and_the_trip_from_a_worker():
    error = InputError("missing_extra", extra="live", error="no paho")
    assert pickle.loads(pickle.dumps(error)).message.fields == error.message.fields
    assert isinstance(note := copy.deepcopy(error.message), Message)
    assert note == error.message
