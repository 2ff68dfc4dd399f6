"""What a benchmark gives, and the files that it writes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self
from urllib.parse import quote

import pandas as pd
from matplotlib.figure import Figure

from wattsieve.core.messages import Message
from wattsieve.core.outputs import atomic_output, spreadsheet_text
from wattsieve.scoring.papers.results import Table
from wattsieve.services.benchmark.plots import score_figure
from wattsieve.services.benchmark.tables import SCORES, SEEN_MARK, as_latex, as_markdown, markdown_text, tables_of

OUTPUTS = ("scores.csv", "tables.md", "tables.tex")
_COLUMNS = (
    "protocol", "home", "period_s", "method", "seed", "appliance", "mae", "mae_of_zero", "rmse", "rmse_of_zero",
    "precision", "recall", "f1", "energy_error", "verdict", "proved", "pretrained_on", "train_cpu_s", "split_cpu_s",
    "predictions", "error",
)  # fmt: skip


@dataclass(frozen=True, repr=False, eq=False)
class Benchmark:
    """The result of `benchmark`.

    `scores` has a row for each home, period, method, seed and appliance. `failures` says why each failed cell did.
    `ran` and `reused` count the other cells, and `files` are the tables and plots that were written.
    """

    scores: pd.DataFrame
    notes: Sequence[str]
    failures: Mapping[str, str]
    ran: int
    reused: int
    files: Sequence[Path] = ()

    @classmethod
    def of(cls, rows: pd.DataFrame, notes: Sequence[str], failures: Mapping[str, str], ran: int, reused: int) -> Self:
        """From the cells' rows, which may lack columns."""
        return cls(rows.reindex(columns=_COLUMNS).astype({"seed": "Int64"}), notes, failures, ran, reused)

    @cached_property
    def tables(self) -> dict[str, Table]:
        """Means and spreads by name: `mae`, `f1` and `energy_error`, those `_by_appliance`, verdicts and times."""
        return tables_of(self.scores)

    @property
    def legend(self) -> list[str]:
        """How to read the tables."""
        seeds, lines = self.scores["seed"].nunique(), []
        if seeds > 1:
            lines.append(Message("spread_over_seeds", seeds=seeds))
        if len(seen := self.scores["method"][self.scores["pretrained_on"] == "yes"].unique()):
            lines.append(Message("home_seen_by_shipped_model", mark=SEEN_MARK, methods=", ".join(seen)))
        return list(lines)

    def plot(self) -> Figure:
        """A Matplotlib figure of the mean scores and their spreads."""
        return score_figure(self.scores)

    def _repr_markdown_(self) -> str:
        return "\n\n".join([*(as_markdown(self.tables[key]) for key in SCORES), *map(markdown_text, self.legend)])

    def __repr__(self) -> str:
        table = self.tables["mae"]
        rows = pd.DataFrame(table.text(), columns=list(table.header)).to_string(index=False)
        return "\n".join([table.title, rows, *self.legend, *(f"Failed: {label}" for label in self.failures)])

    def written_to(self, folder: Path, days: Iterable[tuple[str, Figure]]) -> Self:
        """Write `OUTPUTS`, the plot of the scores and those of `days`. The result lists them as `files`."""
        texts = self.scores.assign(**{name: self._as_text(name) for name in ("appliance", "error")})
        _write(folder / "scores.csv", texts.to_csv(index=False, lineterminator="\n"))
        latex = [as_latex(key, table, self.legend) for key, table in self.tables.items()]
        _write(folder / "tables.tex", "\n\n".join([r"% Needs \usepackage{booktabs}", *latex]) + "\n")
        plots = []
        for name, figure in chain([("scores", self.plot())], days):
            plots.append(f"plots/{name}.png")
            with atomic_output(folder / plots[-1]) as scratch:
                figure.savefig(scratch, dpi=150)
        parts = ["# Benchmark", *map(markdown_text, self.legend), *map(as_markdown, self.tables.values())]
        parts += ["## Plots", *(f"![]({quote(plot)})" for plot in plots)]
        parts += ["## Notes", "\n".join(f"- {markdown_text(note)}" for note in self.notes)] if self.notes else []
        _write(folder / "tables.md", "\n\n".join(parts) + "\n")
        return replace(self, files=[folder / name for name in (*OUTPUTS, *plots)])

    def _as_text(self, column: str) -> pd.Series:
        return self.scores[column].map(spreadsheet_text, na_action="ignore")


def _write(path: Path, text: str) -> None:
    with atomic_output(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
