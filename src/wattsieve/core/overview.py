"""What an object shows of itself at the prompt and in a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import pandas as pd


@dataclass(frozen=True)
class Overview:
    """A heading, a table of text, and sentences below it."""

    heading: str
    table: pd.DataFrame
    sentences: Sequence[str] = ()

    @property
    def _filled(self) -> pd.DataFrame:
        return self.table.loc[:, (self.table != "").any()]

    def text(self) -> str:
        """For `repr`."""
        table = [] if self._filled.empty else [self._filled.to_string()]
        return "\n".join([self.heading, *table, *(f"- {sentence}" for sentence in self.sentences)])

    def html(self) -> str:
        """For a notebook. The classes stop Jupyter from reading two `$` as a formula."""
        table = "" if self._filled.empty else self._filled.to_html(border=0)
        items = "".join(f"<li>{escape(sentence)}</li>" for sentence in self.sentences)
        heading = f"<p><strong>{escape(self.heading)}</strong></p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{table}<ul>{items}</ul></div>'
