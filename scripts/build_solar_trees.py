"""Build the trees that estimate solar generation, and choose their limits. It takes about four CPU minutes.

    python scripts/build_solar_trees.py [--left-out FOLDER]

--left-out also saves, for each region with recorded generation, trees that saw none of that region's recordings.
benchmarks/solar.py scores those.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import lightgbm
import numpy as np
from solar_homes import SOLAR_REGIONS, Remix, fine_home, home_with_solar, home_without_solar

from wattsieve.engines.context.forest import Forest
from wattsieve.solar.detail import row_watts
from wattsieve.solar.estimate import could_be_sunshine, scene_of, slot_watts
from wattsieve.solar.features import Scene
from wattsieve.solar.trees import SOLAR_TREES, SolarTrees, shares

_HOMES_A_PASS, _SLOTS_A_HOME, _CHECKING_HOMES, _FALSE_HOMES = 1600, 160, 500, 1200
# What `rough` claims of the row error and the daily error, and the share of homes in which that must hold.
ROUGH_CLAIM, _HOLDS = (0.8, 0.5), 0.9
_HOLDS_AT_THE_LIMIT = 0.8
# Of the false homes that physics alone lets through, the share that may pass for an array.
_MOST_INVENTED = 0.003
_FOLDS = 5
_LIGHTGBM = {"num_threads": 1, "verbose": -1, "force_col_wise": True, "use_missing": False, "max_bin": 127, "seed": 0}
_SLOT_TREES = {"objective": "huber", "alpha": 0.15, "feature_fraction": 0.2, "min_data_in_leaf": 100}
_FIRST_TREES = _SLOT_TREES | {"num_trees": 350, "num_leaves": 64, "learning_rate": 0.1}
_SECOND_TREES = _SLOT_TREES | {"num_trees": 250, "num_leaves": 48, "learning_rate": 0.06}
_HOME_TREES = {
    "num_trees": 200,
    "num_leaves": 8,
    "learning_rate": 0.06,
    "feature_fraction": 0.4,
    "min_data_in_leaf": 10,
}


# The region that is left out, if any.
Region = str | None


class Slots(NamedTuple):
    """Features × some slots of one home, what the trees must add there, and the weights."""

    table: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


def scenes(draw: Callable[..., Remix], seed: int, short_share: float) -> Iterator[tuple[Remix, Scene]]:
    rng = np.random.default_rng(seed)
    while True:
        remix = draw(rng, short_share)
        if (remix.recording.exported > 0).any() and (scene := scene_of(remix.recording)) and could_be_sunshine(scene):
            yield remix, scene


def true_slots(remix: Remix, scene: Scene) -> np.ndarray:
    rows = remix.recording.row_at(scene.days.middles.astype(int))
    return np.where(np.isnan(scene.days.net), np.nan, remix.solar.take(rows, mode="clip"))


def some_slots(remix: Remix, scene: Scene, table: np.ndarray, so_far: np.ndarray, rng: np.random.Generator) -> Slots:
    """Bright slots are drawn more often. The weights make each home's error count as a share of its generation."""
    true = true_slots(remix, scene)
    wanted, root = (true / scene.unit)[scene.is_lit], np.sqrt(scene.unit[scene.is_lit] / scene.sky.watts)
    odds = root * ~np.isnan(wanted)
    rows = rng.choice(len(odds), min(_SLOTS_A_HOME, np.count_nonzero(odds) // 2), False, odds / odds.sum())
    return Slots(table[:, rows], (wanted - so_far)[rows], root[rows] / max(6 * np.nanmean(true) / scene.sky.watts, 0.3))


def grow(table: np.ndarray, targets: np.ndarray, settings: dict, weights: np.ndarray | None = None) -> Forest:
    data = lightgbm.Dataset(table.T.astype(np.float32), targets, weight=weights)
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


def best_ramp_ratio(trees: SolarTrees) -> float:
    rng, ratios, wrong = np.random.default_rng(4), [0, 1, 1.5, 2, 3, 5, 8], []
    for name in ("ukdale1_6s", "ukdale2_6s", "refit2_8s", "ukdale1_60s"):
        remix = fine_home(rng, name, 5000)
        scene = scene_of(remix.recording)
        by_slot = slot_watts(scene, trees)
        tried = [row_watts(remix.recording, scene, by_slot, ratio) for ratio in ratios]
        wrong.append([np.nansum(np.abs(watts - remix.solar)) / remix.solar.sum() for watts in tried])
    print(
        "  row error by ramp ratio:",
        dict(zip(ratios, np.mean(wrong, axis=0).astype(float).round(3).tolist(), strict=True)),
    )
    return ratios[np.mean(wrong, axis=0).argmin()]


def grow_pass(firsts: dict[Region, Forest | None], seed: int, homes: list, settings: dict) -> dict[Region, Forest]:
    """For each left-out region, trees that correct its first pass, if any. The remixes' features join `homes`."""
    rng, drawn = np.random.default_rng(seed), {region: [] for region in firsts}
    for remix, scene in islice(scenes(home_with_solar, seed, 0.35), _HOMES_A_PASS):
        homes.append((remix.regions, scene.home_features))
        for region, first in firsts.items():
            if region not in remix.regions:
                so_far = shares(scene.slot_features, first)
                table = scene.second_features(so_far) if first else scene.slot_features
                drawn[region].append(some_slots(remix, scene, table, so_far, rng))
    joined = {region: Slots(*map(np.hstack, zip(*slots, strict=True))) for region, slots in drawn.items()}
    return {region: grow(one.table, one.targets, settings, one.weights) for region, one in joined.items()}


def grow_presence(true: list[np.ndarray], false: list[tuple[bool, np.ndarray]]) -> tuple[Forest, float]:
    """The forest and its threshold. A reversed load that follows the sun may be past telling, so it sets no limit."""
    is_true, follows = np.arange(len(true) + len(false)) < len(true), np.array([one for one, _ in false])
    presence, logits = grow_on_homes(true + [home for _, home in false], is_true, "binary")
    least = max(float(np.quantile(logits[~is_true][~follows], 1 - _MOST_INVENTED)), 0)
    found, cooled = np.mean(logits[is_true] > least), np.mean(logits[~is_true][follows] > least)
    print(f"  presence over {least:.2f} finds {found:.0%} of arrays, and {cooled:.0%} of reversed air conditioners")
    return presence, least


def with_verdicts(trees: SolarTrees, checking: list[tuple[Remix, Scene]]) -> SolarTrees:
    checking = [pair for pair in checking if trees.presence.predict(pair[1].home_features)[0] > trees.least_presence]
    wrong = np.array([errors(slot_watts(scene, trees), true_slots(remix, scene)) for remix, scene in checking])
    error, expected = grow_on_homes([scene.home_features for _, scene in checking], np.log(wrong[:, 0]), "l2")
    limit = verdict_limit(np.exp(expected), (wrong <= ROUGH_CLAIM).all(axis=1))
    print("  median row and daily error of remixes:", np.median(wrong, axis=0).round(3), f"rough up to {limit:.2f}")
    return replace(trees, error=error, most_for_rough=limit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--left-out", type=Path, metavar="FOLDER")
    folder, homes = parser.parse_args().left_out, []
    regions = (None, *(SOLAR_REGIONS if folder else ()))
    firsts = grow_pass(dict.fromkeys(regions), 1, homes, _FIRST_TREES)
    seconds = grow_pass(firsts, 5, homes, _SECOND_TREES)
    checking = list(islice(scenes(home_with_solar, 2, 0.6), _CHECKING_HOMES))
    false = [
        (remix.regions, remix.follows_the_sun, scene.home_features)
        for remix, scene in islice(scenes(home_without_solar, 3, 0.7), _FALSE_HOMES)
    ]
    for region in regions:
        print(f"Without {region}" if region else "All regions", flush=True)
        presence, least = grow_presence(
            [home for used, home in homes if region not in used], [rest for used, *rest in false if region not in used]
        )
        trees = SolarTrees(firsts[region], seconds[region], presence, Forest.constant(0), least, 0, 0)
        trees = with_verdicts(trees, [pair for pair in checking if region not in pair[0].regions])
        replace(trees, ramp_ratio=best_ramp_ratio(trees)).save(folder / f"{region}.npz" if region else SOLAR_TREES)


if __name__ == "__main__":
    main()
