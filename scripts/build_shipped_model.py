"""Rebuild the model that ships with the package, from the folder that WATTSIEVE_DATA names. It needs PyTorch.

    python scripts/build_shipped_model.py [--effort 1] [--folder build/shipped]

A base network learns without the validation homes and the scored homes. The former then choose its constants.
The base goes on to learn from all but one fold of the scored homes, for benchmarks/no_submeters.py, and from all homes,
to be shipped. Each stage is kept in --folder: delete its file to run it again.
"""

import argparse
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
from fit_load_namer import shipped_namer
from public_homes import SCORED_HOMES, VALIDATION_HOMES, left_out_path, read_home
from shipped import calibration, learning
from shipped.bank import SIMULATED, Bank
from shipped.homes import Mixer
from tune_found_loads import NO_LOADS, tune, tuning_table

from wattsieve.core.outputs import atomic_output
from wattsieve.engines.found.engine import DiscoveringEngine
from wattsieve.engines.network.engine import NetworkEngine
from wattsieve.engines.network.unet import Layer
from wattsieve.models.checks import OTHER_HOMES, Check
from wattsieve.models.model import Model
from wattsieve.models.route import Route
from wattsieve.workflows.fitting import span_of
from wattsieve.workflows.models import SHIPPED_MODEL

# Each stage's batches, learning rate and seed.
_BASE, _LAST = (28_000, 0.0014, 0), (2400, 0.0004, 1)
_CALIBRATION_HOMES = 3000
_FOLDS = (tuple(SCORED_HOMES)[::2], tuple(SCORED_HOMES)[1::2])
# A kind that was recorded in fewer homes than this is known mostly from simulation, and is never called good.
_HOMES_FOR_GOOD = 4


def trained(path: Path, train: Callable[[], learning.Layers]) -> learning.Layers:
    """The layers in `path`, trained first if it is not there."""
    if not path.exists():
        weights, biases = train()
        with atomic_output(path) as scratch, scratch.open("wb") as file:
            np.savez(file, *weights, *biases)
    arrays = list(np.load(path).values())
    return arrays[: len(arrays) // 2], arrays[len(arrays) // 2 :]


def rounded(layers: learning.Layers) -> list[Layer]:
    return [Layer.rounded(weight, bias) for weight, bias in zip(*layers, strict=True)]


def calibrated(base: learning.Layers, bank: Bank, count: int) -> Model:
    """The base network as a whole model, with its constants chosen without the scored homes."""
    network, limits = calibration.calibrate(rounded(base), Mixer(bank, VALIDATION_HOMES.__contains__), count)
    recorded = bank.index[bank.index.home != SIMULATED].groupby("kind").home.nunique()
    checks = {
        name: Check(
            learnt_from=OTHER_HOMES, good_doubt=good * (recorded.get(name, 0) >= _HOMES_FOR_GOOD), rough_doubt=rough
        )
        for name, (good, rough) in limits.items()
    }
    engine = DiscoveringEngine(NetworkEngine(network), shipped_namer(), NO_LOADS)
    judge = tune(tuning_table(Model([Route(engine, checks)])))
    return Model([Route(replace(engine, judge=judge), checks)])


def with_layers(model: Model, layers: learning.Layers) -> Model:
    network = replace(model.engine.pretrained.network, layers=rounded(layers))
    return replace(model, routes=[Route(replace(model.engine, pretrained=NetworkEngine(network)), model.checks)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--effort", type=float, default=1.0, help="scales the training")
    parser.add_argument("--folder", type=Path, default=Path("build/shipped"))
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED_MODEL)
    arguments = parser.parse_args()
    folder, effort, bank = arguments.folder, arguments.effort, Bank.open(arguments.folder / "bank")

    def train(start: learning.Layers, without: Collection[str], steps: int, rate: float, seed: int) -> learning.Layers:
        return learning.train(start, Mixer(bank, lambda home: home not in without), round(steps * effort), rate, seed)

    unseen = (*VALIDATION_HOMES, *SCORED_HOMES)
    base = trained(folder / "base.npz", lambda: train(learning.new_layers(), unseen, *_BASE))
    if not (folder / "base.model").exists():
        calibrated(base, bank, _CALIBRATION_HOMES).save(folder / "base.model")
    model = Model.load(folder / "base.model")
    for number, fold in enumerate([*_FOLDS, ()]):
        layers = trained(folder / f"last-{number}.npz", lambda fold=fold: train(base, fold, *_LAST))
        for home in fold:
            with_layers(model, layers).save(left_out_path(home, folder))
    span = span_of([read_home(file) for file in SCORED_HOMES.values()])
    replace(with_layers(model, layers), span=span).save(arguments.output)
    print(f"Wrote {arguments.output}, {arguments.output.stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
