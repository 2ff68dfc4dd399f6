"""The report's page as part of the app's, with links to the app's pages where it would give a command."""

import re

from wattsieve.core.messages import Message
from wattsieve.report.markup import prose
from wattsieve.services.app.settings import in_apps_words

_INSTEAD_OF_COMMANDS = {
    "name": '<p>Do you know a numbered load? <a href="appliances">Name it.</a></p>',
    "tariff": '<p>For costs and advice, <a href="tariffs">add your tariff</a>.</p>',
    "train": '<p class="aside">Marks are kept as you make them. About ten runs of an appliance are enough.</p>',
}
_LEARN_FROM_PLUGS = 'To estimate other appliances, <a href="appliances">learn from the plugs</a>.'


def embedded(page: str) -> str:
    """What is in the page's body. Users' text is escaped there, so none of it can pass for these tags."""
    body = page[page.index("<body>") + len("<body>") : page.rindex("</body>")]
    text, start, scripts = body.partition("<script")
    text = re.sub(r'<p[^>]* data-command="(\w+)">.*?</p>', lambda m: _INSTEAD_OF_COMMANDS[m[1]], text, flags=re.DOTALL)
    text = text.replace(">Save intervals.csv</button>", ">Learn from these marks</button>")
    text = text.replace(prose(Message("only_submeters_shown").worded("remedy")), _LEARN_FROM_PLUGS)
    text = re.sub("<footer>.*?</footer>", "", text)
    # Each finding is a link itself, and so can hold none.
    findings, end, rest = text.partition("</ol>")
    return in_apps_words(findings, "b") + end + in_apps_words(rest) + start + scripts
