from importlib.metadata import version


def test_version_prints_the_installed_version(call):
    assert call("--version").stdout == f"wattsieve {version('wattsieve')}\n"


def test_help_says_what_the_program_does_and_lists_version(call):
    text = call("--help").stdout
    assert "Split one electricity meter's readings" in text
    assert "Print the version." in text
