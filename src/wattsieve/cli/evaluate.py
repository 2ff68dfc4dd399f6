from typing import TYPE_CHECKING

from wattsieve.cli.options import AsJson, Files, ModelPath, with_reading_options
from wattsieve.cli.printing import print_json, print_notes, print_table, progress_bars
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
    "verdict": ("verdict", ""),
}


def print_scores(table: "pd.DataFrame") -> None:
    print_table(
        ["appliance", *(heading for heading, _ in _COLUMNS.values())],
        [
            [str(name), *(format(row[key], spec) for key, (_, spec) in _COLUMNS.items())]
            for name, row in table.iterrows()
        ],
    )
    print("Always-zero has an F1 of 0 and a daily energy error of 100%. Verdicts are the model's own, from training.")


@with_reading_options
def evaluate(files: Files, reading: ReadOptions, model: ModelPath = None, as_json: AsJson = False) -> None:
    """Score a model against submeters, beside always-zero."""
    from wattsieve.readings.sources import read_recording
    from wattsieve.workflows import evaluation
    from wattsieve.workflows.models import load

    with progress_bars():
        loaded = load(model)
        truth = read_recording(files, reading)
        table = evaluation.evaluate(truth, loaded)
    print_notes(truth.notes)
    if as_json:
        print_json({"appliances": table.iloc[:-1].to_dict("index"), "mean": table.iloc[-1].drop("verdict").to_dict()})
    else:
        print_scores(table)
