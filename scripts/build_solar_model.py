"""Build the model that estimates solar generation, and choose its limits. It needs PyTorch.

    python scripts/build_solar_model.py [--left-out FOLDER]

--left-out also saves, for each region with recorded generation, a model that saw none of that region's recordings.
benchmarks/solar.py scores those. With it, the build takes about seven CPU minutes.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

import lightgbm
import numpy as np
from solar_homes import SOLAR_REGIONS, Remix, fine_home, home_with_solar, home_without_solar
from solar_learning import Example, example, new_weights, trained

from wattsieve.engines.context.forest import Forest
from wattsieve.solar.detail import row_watts
from wattsieve.solar.estimate import could_be_sunshine, scene_of, slot_watts
from wattsieve.solar.model import FEW_DAYS, SOLAR_MODEL, SolarModel
from wattsieve.solar.scene import Scene

_HOMES, _CHECKING_HOMES, _FALSE_HOMES = 4000, 400, 1800
# The first steps use no region with recorded generation, so that every model can start from them.
_SHARED_STEPS, _OWN_STEPS = 1500, 900
# What `rough` claims of the row error and the daily error, and the share of homes in which that must hold.
ROUGH_CLAIM, _HOLDS = (0.8, 0.5), 0.9
_HOLDS_AT_THE_LIMIT = 0.8
# Of the false homes that physics alone lets through, the share that may pass for an array. A reversed air
# conditioner follows the sun, so shutting it out as firmly would lose many true arrays.
_MOST_INVENTED, _MOST_INVENTED_FROM_COOLING = 0.003, 0.02
_FOLDS = 5
_LIGHTGBM = {"num_threads": 1, "verbose": -1, "force_col_wise": True, "use_missing": False, "max_bin": 127, "seed": 0}
_HOME_TREES = {
    "num_trees": 200,
    "num_leaves": 8,
    "learning_rate": 0.06,
    "feature_fraction": 0.4,
    "min_data_in_leaf": 10,
}


class Home(NamedTuple):
    """What the presence trees need of a remix."""

    features: np.ndarray
    has_few_days: bool
    follows_the_sun: bool
    regions: frozenset[str]

    @classmethod
    def of(cls, remix: Remix, scene: Scene) -> Self:
        return cls(scene.home_features, len(scene.clear) < FEW_DAYS, remix.follows_the_sun, remix.regions)


def scenes(draw: Callable[..., Remix], seed: int, short_share: float) -> Iterator[tuple[Remix, Scene]]:
    rng = np.random.default_rng(seed)
    while True:
        remix = draw(rng, short_share)
        if (remix.recording.exported > 0).any() and (scene := scene_of(remix.recording)) and could_be_sunshine(scene):
            yield remix, scene


def true_slots(remix: Remix, scene: Scene) -> np.ndarray:
    rows = remix.recording.row_at(scene.days.middles.astype(int))
    return np.where(np.isnan(scene.days.net), np.nan, remix.solar.take(rows, mode="clip"))


def grow(table: np.ndarray, targets: np.ndarray, settings: dict) -> Forest:
    data = lightgbm.Dataset(table.T.astype(np.float32), targets)
    return Forest.from_lightgbm(lightgbm.train(_LIGHTGBM | settings, data).model_to_string(), np.arange(len(table)))


def grow_on_homes(homes: list[np.ndarray], targets: np.ndarray, objective: str) -> tuple[Forest, np.ndarray]:
    """A forest on all the homes, and each home's result from a forest that did not see it."""
    table, settings, unseen = np.hstack(homes), _HOME_TREES | {"objective": objective}, np.zeros(len(homes))
    for fold in range(_FOLDS):
        held = np.arange(len(homes)) % _FOLDS == fold
        unseen[held] = grow(table[:, ~held], targets[~held], settings).predict(table[:, held].copy())
    return grow(table, targets, settings), unseen


def errors(watts: np.ndarray, true: np.ndarray) -> tuple[float, float]:
    """The row error and the daily error, of days × slots."""
    wrong, total = np.nan_to_num(watts - true), np.nansum(true)
    return np.abs(wrong).sum() / total, np.abs(wrong.sum(axis=1)).sum() / total


def verdict_limit(expected: np.ndarray, holds: np.ndarray) -> float:
    """The largest expected error up to which the claim holds often enough, and mostly does near that limit too."""
    order = np.argsort(expected)
    so_far = np.cumsum(holds[order]) / np.arange(1, len(order) + 1)
    lately = np.convolve(holds[order], np.ones(30) / 30)[: len(order)]
    return float(expected[order][(so_far >= _HOLDS) & (lately >= _HOLDS_AT_THE_LIMIT)].max(initial=0))


def best_ramp_ratio(model: SolarModel) -> float:
    rng, ratios, wrong = np.random.default_rng(4), [0, 1, 1.5, 2, 3, 5, 8], []
    for name in ("ukdale1_6s", "ukdale2_6s", "refit2_8s", "ukdale1_60s"):
        remix = fine_home(rng, name, 5000)
        scene = scene_of(remix.recording)
        by_slot = slot_watts(scene, model)
        tried = [row_watts(remix.recording, scene, by_slot, ratio) for ratio in ratios]
        wrong.append([np.nansum(np.abs(watts - remix.solar)) / remix.solar.sum() for watts in tried])
    print(
        "  row error by ramp ratio:",
        dict(zip(ratios, np.mean(wrong, axis=0).astype(float).round(3).tolist(), strict=True)),
    )
    return ratios[np.mean(wrong, axis=0).argmin()]


def grow_presence(true: list[Home], false: list[Home]) -> tuple[Forest, float, float]:
    """The forest, and its thresholds for many days and for few."""
    features, has_few_days, follows, _ = zip(*true, *false, strict=True)
    is_true, follows = np.arange(len(features)) < len(true), np.array(follows)
    presence, logits = grow_on_homes(list(features), is_true, "binary")
    lowest, limits = max(float(np.quantile(logits[~is_true & ~follows], 1 - _MOST_INVENTED)), 0), []
    for length, is_counted in (("many", ~np.array(has_few_days)), ("few", np.array(has_few_days))):
        limits.append(max(float(np.quantile(logits[follows & is_counted], 1 - _MOST_INVENTED_FROM_COOLING)), lowest))
        found = np.mean(logits[is_true & is_counted] > limits[-1])
        print(f"  in {length} days, presence over {limits[-1]:.2f} finds {found:.0%} of arrays")
    return presence, *limits


def with_verdicts(model: SolarModel, checking: list[tuple[Remix, Scene]]) -> SolarModel:
    checking = [pair for pair in checking if model.sees_an_array(pair[1])]
    wrong = np.array([errors(slot_watts(scene, model), true_slots(remix, scene)) for remix, scene in checking])
    error, expected = grow_on_homes([scene.home_features for _, scene in checking], np.log(wrong[:, 0]), "l2")
    limit = verdict_limit(np.exp(expected), (wrong <= ROUGH_CLAIM).all(axis=1))
    print("  median row and daily error of remixes:", np.median(wrong, axis=0).round(3), f"rough up to {limit:.2f}")
    return replace(model, error=error, most_for_rough=limit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--left-out", type=Path, metavar="FOLDER")
    folder, true, examples = parser.parse_args().left_out, [], []
    for remix, scene in islice(scenes(home_with_solar, 1, 0.35), _HOMES):
        true.append(Home.of(remix, scene))
        examples.append(example(scene, true_slots(remix, scene)))
    checking = list(islice(scenes(home_with_solar, 2, 0.6), _CHECKING_HOMES))
    false = [Home.of(*pair) for pair in islice(scenes(home_without_solar, 3, 0.7), _FALSE_HOMES)]

    def examples_without(*regions: str | None) -> list[Example]:
        return [one for one, home in zip(examples, true, strict=True) if home.regions.isdisjoint(regions)]

    shared = trained(
        new_weights(examples[0].inputs[0].shape[-1]), examples_without(*SOLAR_REGIONS), _SHARED_STEPS, False
    )
    for region in (None, *(SOLAR_REGIONS if folder else ())):
        print(f"Without {region}" if region else "All regions", flush=True)
        network = trained(shared, examples_without(region), _OWN_STEPS, True)
        presence, *limits = grow_presence(
            *([one for one in kind if region not in one.regions] for kind in (true, false))
        )
        model = SolarModel(network, presence, Forest.constant(0), *limits, most_for_rough=0, ramp_ratio=0)
        model = with_verdicts(model, [pair for pair in checking if region not in pair[0].regions])
        replace(model, ramp_ratio=best_ramp_ratio(model)).save(folder / f"{region}.npz" if region else SOLAR_MODEL)


if __name__ == "__main__":
    main()
