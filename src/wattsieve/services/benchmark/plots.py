"""A benchmark's plots: the scores with their spreads, and each home's busiest day as each method split it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from wattsieve.core.plots import MOST_COLOURS, REST_COLOUR, as_text, finish, stack
from wattsieve.core.recording import DAY_S
from wattsieve.services.benchmark.cells import Cell
from wattsieve.services.benchmark.methods.registry import ZERO
from wattsieve.services.benchmark.tables import SCORES, SEEN_MARK, case_labels, spread_of

_MOST_INCHES = 100
_TRUTH = "The submeters"


def score_figure(scores: pd.DataFrame) -> Figure:
    """A panel for each score, with a bar for each home and method, and the standard deviation over seeds."""
    methods, cases = list(scores["method"].unique()), list(scores.groupby(case_labels(scores), sort=False))
    inches = min(1.2 + 0.16 * (len(methods) + 1) * len(cases), _MOST_INCHES)
    figure, height = Figure((12, max(inches, 3)), layout="constrained"), 1 / (len(methods) + 1)
    panels, colours = figure.subplots(1, len(SCORES), sharey=True), colormaps["tab10" if len(methods) < 9 else "tab20"]
    for axes, (column, (title, scale, _)) in zip(panels, SCORES.items(), strict=True):
        for number, name in enumerate(methods):
            spreads = [spread_of(rows[rows["method"] == name], column, scale) for _, rows in cases]
            means, sds = np.array([(one.mean, one.sd) if one else (np.nan, np.nan) for one in spreads]).T
            colour = REST_COLOUR if name == ZERO else colours((number - 1) % colours.N)
            places = np.arange(len(cases)) + number * height
            axes.barh(places, means, height, xerr=np.nan_to_num(sds), color=colour, label=name)
        finish(axes, title, "", has_legend=axes is panels[-1])
    labels = [f"{label}{f' {SEEN_MARK}' * bool((rows['pretrained_on'] == 'yes').any())}" for label, rows in cases]
    panels[0].set_yticks(np.arange(len(cases)) + (len(methods) - 1) * height / 2, labels)
    panels[0].invert_yaxis()
    return figure


class BusiestDays:
    """Keeps, of each cell's predictions, only the UTC day on which the submeters recorded most."""

    def __init__(self) -> None:
        self._days: dict[tuple[str, int], dict[str, pd.DataFrame]] = {}

    def add(self, cell: Cell, predicted: pd.DataFrame) -> None:
        """Take a method's day."""
        truth = cell.case.truth
        if (key := (cell.case.home.name, truth.period_s)) not in self._days:
            table, days = truth.to_frame(copy=False), truth.seconds // DAY_S - truth.start_s // DAY_S
            table = table[days == np.bincount(days, table.sum(axis=1)).argmax()]
            self._days[key] = {_TRUTH: table[table.sum().nlargest(MOST_COLOURS).index]}
        true = self._days[key][_TRUTH]
        self._days[key][cell.name] = predicted.reindex(index=true.index, columns=true.columns)

    def figures(self, methods: Sequence[str]) -> Iterator[tuple[str, Figure]]:
        """Each day's name and figure: the submeters, and under them each method in the order given."""
        for (home, period_s), tables in self._days.items():
            shown = [name for name in (_TRUTH, *methods) if name in tables]
            times = pd.DatetimeIndex(tables[_TRUTH].index)
            edges = pd.DatetimeIndex(times.append(times[-1:] + pd.Timedelta(seconds=period_s)))
            figure = Figure((11, min(0.8 + 1.2 * len(shown), _MOST_INCHES)), layout="constrained")
            panels = figure.subplots(len(shown), sharex=True, sharey=True, squeeze=False)[:, 0]
            for axes, name in zip(panels, shown, strict=True):
                stack(axes, edges, tables[name])
                finish(axes, name, "W", has_legend=False)
                axes.label_outer()
            figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
            figure.suptitle(as_text(f"{home} at {period_s} s, on its busiest test day"))
            yield f"{home}-{period_s}s", figure
