"""From readings to a report."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from wattsieve.core.clock import local_times
from wattsieve.core.outputs import atomic_output, refuse_overwriting, spreadsheet_text
from wattsieve.core.recording import Recording
from wattsieve.insights.tariffs.loading import comparable, require_metered, tariff_for
from wattsieve.insights.tariffs.tariff import Tariff
from wattsieve.insights.usage.ledger import Ledger, make_ledger
from wattsieve.insights.usage.parts import Parts, find_parts
from wattsieve.insights.usage.runs import find_activations
from wattsieve.insights.usage.totals import totals
from wattsieve.models.model import Model
from wattsieve.models.naming import Names
from wattsieve.models.split import Split
from wattsieve.readings.containers.listing import files_read
from wattsieve.readings.keywords import Listed, Options, read_options, takes_options
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import FilePath, Source, read_recording
from wattsieve.report.figures import gather_figures
from wattsieve.report.overview import overview, plot_energy
from wattsieve.report.page import render_page
from wattsieve.report.train_command import train_command
from wattsieve.solar.sun import Place
from wattsieve.workflows.models import load

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Report:
    """What `make_report` returns. It shows itself as the table of parts and the findings.

    - `figures`: what `wattsieve report --json` prints.
    - `inputs`: the files that no output may replace.
    """

    figures: dict[str, Any]
    inputs: tuple[Path, ...]
    _parts: Parts
    _ledger: Ledger
    _runs: pd.DataFrame
    _train_command: str

    def __repr__(self) -> str:
        return overview(self.figures).text()

    def _repr_html_(self) -> str:
        return overview(self.figures).html()

    @property
    def activations(self) -> pd.DataFrame:
        """Every run: `appliance`, local `start` and `end`, `minutes`, `kwh`, `complete` (no gap) and `verdict`."""
        runs, zone = self._runs, self._parts.recording.zone
        return runs[["appliance"]].assign(
            start=local_times(runs["start_s"].to_numpy(), zone),
            end=local_times(runs["end_s"].to_numpy(), zone),
            minutes=(runs["end_s"] - runs["start_s"]) / 60,
            **runs[["kwh", "complete"]],
            verdict=runs["appliance"].map(self._parts.verdicts),
        )

    @property
    def daily(self) -> pd.DataFrame:
        """A row for each local date: the home's totals, then `<part>_kwh`. A day with no readings has NaN."""
        home, kwh = totals(self._parts, self._ledger, "D")
        # An appliance may be called `total`.
        names = [f"{name}_kwh" if f"{name}_kwh" not in home else f"{name}_appliance_kwh" for name in kwh]
        return pd.concat([home, kwh.set_axis(names, axis=1)], axis=1).rename_axis("date")

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Plot each part's kWh by day, or for a long report by month, on Matplotlib's `ax` or a new figure."""
        return plot_energy(self.figures, ax)

    def write_page(self, path: FilePath, banner: str = "") -> None:
        """Write one HTML file that works offline. `banner` is a line of text across its top."""
        self._write(path, render_page(self.figures, self._parts, self._ledger, self._runs, self._train_command, banner))

    def write_activations(self, path: FilePath) -> None:
        """Write `activations` as CSV."""
        self._write_csv(path, self.activations.assign(appliance=self._runs["appliance"].map(spreadsheet_text)))

    def write_daily(self, path: FilePath) -> None:
        """Write `daily` as CSV."""
        self._write_csv(path, self.daily.rename(columns=spreadsheet_text).reset_index())

    def _write_csv(self, path: FilePath, table: pd.DataFrame) -> None:
        self._write(path, table.to_csv(index=False, float_format="%.7g", lineterminator="\n"))

    def _write(self, path: FilePath, text: str) -> None:
        refuse_overwriting(Path(path), self.inputs)
        write_text(path, text)


def write_text(path: FilePath, text: str) -> None:
    """Write `text` as UTF-8, atomically."""
    with atomic_output(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace")


@takes_options
def make_report(
    source: Source,
    model: Model | FilePath | None = None,
    tariff: FilePath | Sequence[FilePath] | None = None,
    *,
    appliances: Listed = None,
    names: Names = None,
    location: Place = None,
    **options: Unpack[Options],
) -> Report:
    """Work out where a home's energy and money went, what to move, and what looks faulty.

    - `model`: a `Model` or its file. By default the submeters are used, or the shipped model if there are none.
    - `tariff`: a TOML file, a table of prices or an OpenEI rate. Without one, every cost is None. A list of them is
      ranked, and its first is the one in use.
    - `appliances`: the only submeters to use or, with none, those that the home owns.

    The other arguments are as for `disaggregate`.

    Returns a `Report`.
    """
    reading = read_options(options, appliances)
    loaded = None if model is None else load(model)
    recording = read_recording(source, reading)
    paths = [tariff] if isinstance(tariff, str | os.PathLike) else tariff or []
    command = train_command(source, reading, recording.zone)
    report = report_on_recording(recording, reading, loaded, paths, command, names, location)
    named = [Path(model)] if isinstance(model, str | os.PathLike) else []
    return replace(report, inputs=(*files_read(source, reading), *named, *report.inputs))


def report_on_recording(
    recording: Recording,
    reading: ReadOptions,
    model: Model | None,
    tariff_paths: Sequence[FilePath],
    command: str,
    names: Names = None,
    location: Place = None,
    split: Split | None = None,
) -> Report:
    """The report on a home that was read with `reading`. `command` is as for `report_on`, `split` for `find_parts`."""
    tariffs = comparable([tariff_for(path, recording, reading) for path in tariff_paths])
    parts = find_parts(recording, model, reading.appliances, names, location, split)
    if tariffs:
        require_metered(parts, reading)
    inputs = tuple(file for one in tariffs for file in one.files)
    return report_on(parts, tariffs[0] if tariffs else None, command, inputs, tariffs[1:])


def report_on(
    parts: Parts, tariff: Tariff | None, command: str, inputs: tuple[Path, ...] = (), others: Sequence[Tariff] = ()
) -> Report:
    """The report on a home that is already in parts. `command` is the one that trains on the page's marks.

    `others` are ranked against `tariff`.
    """
    ledger, runs = make_ledger(parts, tariff), find_activations(parts)
    return Report(gather_figures(parts, ledger, runs, tariff, others), inputs, parts, ledger, runs, command)
