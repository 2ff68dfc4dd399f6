"""Pieces of HTML that are built in Python."""

import re
from importlib.resources import files
from urllib.parse import quote

from markupsafe import Markup, escape


def prose(text: str) -> Markup:
    """A message as HTML: escaped, with its options and what it puts between backticks as code."""
    html = re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text)))
    return Markup(re.sub(r"(?<![\w-])--[a-z][a-z-]*", r'<code class="whole">\g<0></code>', html))


def import_map() -> dict[str, dict[str, str]]:
    """Each module in `assets/scripts`, under the name that the others import it by, as a URL that holds its source."""
    scripts = sorted((files(__package__) / "assets" / "scripts").iterdir(), key=str)
    sources = {file.name: file.read_text(encoding="utf-8") for file in scripts if file.name.endswith(".js")}
    return {
        "imports": {
            name.removesuffix(".js"): "data:text/javascript;charset=utf-8,"
            + quote(f"{source}//# sourceURL={name}", safe=" ,;:=()[]{}/$*+")
            for name, source in sources.items()
        }
    }
