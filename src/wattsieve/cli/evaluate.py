"""`wattsieve evaluate`."""

from typing import TYPE_CHECKING

from wattsieve.cli.options import AsJson, Coordinates, Files, ModelPath, with_reading_options
from wattsieve.cli.printing import print_json, print_notes, print_reasons, print_table, progress_bars, shown
from wattsieve.readings.options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = {
    "mae": ("MAE W", ".1f"),
    "mae_of_zero": ("zero's", ".1f"),
    "rmse": ("RMSE W", ".1f"),
    "rmse_of_zero": ("zero's", ".1f"),
    "precision": ("precision", ".2f"),
    "recall": ("recall", ".2f"),
    "f1": ("F1", ".2f"),
    "energy_error": ("daily energy", ".0%"),
    "trained_share": ("trained on", ".0%"),
    "verdict": ("verdict", ""),
}


def print_scores(table: "pd.DataFrame") -> None:
    """Print the table that `evaluate` returns, then the reasons for its verdicts."""
    columns = {key: form for key, form in _COLUMNS.items() if key != "trained_share" or table[key].any()}
    print_table(
        ["appliance", *(heading for heading, _ in columns.values())],
        [[str(name), *(shown(row[key], spec) for key, (_, spec) in columns.items())] for name, row in table.iterrows()],
    )
    print("Always-zero has an F1 of 0 and a daily energy error of 100%. Verdicts do not use the submeters.")
    print_reasons(dict(zip(table.index, table["verdict"], strict=True)), table.attrs["reasons"])


@with_reading_options
def evaluate(
    files: Files, reading: ReadOptions, model: ModelPath = None, location: Coordinates = None, as_json: AsJson = False
) -> None:
    """Score a model against submeters, beside always-zero."""
    from wattsieve.workflows import evaluation

    with progress_bars():
        table = evaluation.evaluate(files, model, location=location, **vars(reading))
    print_notes(table.attrs["notes"])
    if as_json:
        rows = table.iloc[:-1].assign(reason=lambda rows: rows.index.map(table.attrs["reasons"])).to_dict("index")
        mean = table.iloc[-1].drop("verdict").to_dict()
        print_json({"appliances": rows, "mean": mean, "notes": table.attrs["notes"]})
    else:
        print_scores(table)
