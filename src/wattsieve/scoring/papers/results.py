"""What a reproduction gives: tables, plots and notes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from wattsieve.core.messages import Message
from wattsieve.core.outputs import atomic_output


@dataclass(frozen=True)
class Spread:
    """A mean over seeds, and the standard deviation about it."""

    mean: float
    sd: float

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        """The spread of `values`, ignoring NaN. With a single value, `sd` is NaN."""
        known = np.asarray(values, np.float64)
        known = known[~np.isnan(known)]
        mean = float(known.mean()) if len(known) else np.nan
        return cls(mean, float(known.std(ddof=1)) if len(known) > 1 else np.nan)


Cell = Spread | float | str | None


@dataclass(frozen=True)
class Table:
    """A table of results. `header` names the rows' labels, then their cells. Numbers print with `digits` decimals."""

    title: str
    header: Sequence[str]
    rows: Mapping[str, Sequence[Cell]]
    digits: int = 2

    def text(self) -> list[list[str]]:
        """The rows as text, each with its label first. A missing figure is a dash."""
        return [[label, *map(self._shown, cells)] for label, cells in self.rows.items()]

    def _shown(self, cell: Cell) -> str:
        if isinstance(cell, Spread):
            return self._shown(cell.mean) + ("" if np.isnan(cell.sd) else f" ±{self._shown(cell.sd)}")
        if isinstance(cell, str):
            return cell
        return "-" if cell is None or np.isnan(cell) else f"{cell:.{self.digits}f}"

    def to_json(self) -> dict[str, Any]:
        """The title, and the cells by row label and heading. A `Spread` becomes its `mean` and `sd`."""
        values = {label: [vars(c) if isinstance(c, Spread) else c for c in cells] for label, cells in self.rows.items()}
        rows = {label: dict(zip(self.header[1:], cells, strict=True)) for label, cells in values.items()}
        return {"title": self.title, "rows": rows}


@dataclass(frozen=True)
class Reproduction:
    """All that rerunning a paper's experiment gives: tables and plots by name, and notes for the reader."""

    tables: dict[str, Table]
    plots: dict[str, Figure]
    notes: list[Message]

    def save_plots(self, folder: Path) -> list[Path]:
        """Write each plot in `folder` as a PNG, and return their paths."""
        paths = [folder / f"{name}.png" for name in self.plots]
        for path, figure in zip(paths, self.plots.values(), strict=True):
            with atomic_output(path) as scratch:
                figure.savefig(scratch, dpi=110)
        return paths
