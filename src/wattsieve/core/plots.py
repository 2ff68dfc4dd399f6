"""Matplotlib plots of pandas tables. They use pyplot's figures, as pandas does, so notebooks and `plt.show` work."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# More colours than these cannot be told apart. Matplotlib's eighth is grey, which is kept for the rest.
MOST_COLOURS = 7
REST_COLOUR = "0.8"
_WIDTH_INCHES = 10


def panels(count: int, inches: float) -> list["Axes"]:
    """The axes of a new figure, one under another with the same x axis, each so many `inches` high."""
    from matplotlib import pyplot

    size = (_WIDTH_INCHES, 0.6 + count * inches)
    return list(pyplot.subplots(count, sharex=True, squeeze=False, figsize=size, layout="constrained")[1][:, 0])


def as_text(label: str) -> str:
    """A label that Matplotlib will not read as a formula."""
    return label.replace("$", r"\$")


def finish(axes: "Axes", title: str, unit: str, has_legend: bool = True) -> None:
    """Add the title, the unit of the y axis, and a legend beside the plot."""
    axes.set_title(as_text(title), loc="left", fontsize="medium")
    axes.set_ylabel(unit)
    axes.spines[["top", "right"]].set_visible(False)
    if has_legend and axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def stack(axes: "Axes", edges: pd.DatetimeIndex, parts: pd.DataFrame, rest: str | None = None) -> None:
    """Stack the columns, whose rows lie between `edges`. The one named `rest` is grey, and NaN leaves a gap."""
    below = np.zeros(len(parts))
    for number, (name, values) in enumerate(parts.items()):
        above = below + values.fillna(0).to_numpy()
        times, lower, upper = _corners(edges), below.repeat(2), np.where(values.isna(), np.nan, above).repeat(2)
        colour = REST_COLOUR if name == rest else f"C{number}"
        axes.fill_between(times, lower, upper, color=colour, linewidth=0, label=as_text(str(name)))
        below = above
    _time_axis(axes, edges)


def line(axes: "Axes", edges: pd.DatetimeIndex, values: pd.Series, label: str, colour: str) -> None:
    """Draw values that hold between `edges`, as steps."""
    axes.plot(_corners(edges), values.to_numpy().repeat(2), color=colour, linewidth=0.8, label=as_text(label))
    _time_axis(axes, edges)


def _corners(edges: pd.DatetimeIndex) -> np.ndarray:
    return edges.tz_convert(None).to_numpy().repeat(2)[1:-1]


def _time_axis(axes: "Axes", edges: pd.DatetimeIndex) -> None:
    from matplotlib import dates

    ticks = dates.AutoDateLocator(tz=edges.tz)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(ticks)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(ticks, tz=edges.tz))  # type: ignore[no-untyped-call]
    axes.set_xlim(*_corners(edges)[[0, -1]])
    axes.set_xlabel(f"Time in {edges.tz}")


def bars(axes: "Axes", table: pd.DataFrame, title: str, unit: str) -> None:
    """A group of horizontal bars for each row. The first column is in colour, and any second is grey."""
    height, rows = 0.8 / table.shape[1], np.arange(len(table))
    for number, (name, values) in enumerate(table.items()):
        label = str(name) if table.shape[1] > 1 else None
        drawn = axes.barh(rows + number * height, values, height, color=REST_COLOUR if number else "C0", label=label)
        axes.bar_label(drawn, fmt="{:,.1f}", padding=3, fontsize="small")
    axes.set_yticks(rows + (0.8 - height) / 2, [as_text(name) for name in table.index])
    axes.invert_yaxis()
    axes.set_xlabel(unit)
    finish(axes, title, "")
