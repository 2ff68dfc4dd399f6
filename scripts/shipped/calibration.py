"""Choose the network's second look, its test of presence and its verdicts' limits, on the validation homes."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from shipped.drawing import MINUTE
from shipped.homes import TARGETS, USUAL_WATTS, Mixer
from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.clock import DAY_MINUTES
from wattsieve.engines.network import presence, unet
from wattsieve.engines.network.consensus import FACTS, Consensus, worth_a_look
from wattsieve.engines.network.engine import Network
from wattsieve.engines.network.habits import Habits
from wattsieve.engines.network.outputs import Outputs
from wattsieve.models.checks import GOOD, UNRELIABLE, verdict_for

# Lengths of readings, in minutes that fill whole cells and whole rows.
_LENGTHS = {1280: 1, 2880: 1, 5760: 1, 9920: 5}
_MINUTES_A_HOME = 1200
# To say something false costs this many times what a true statement gains.
_COST = 2
# An estimate that is only just called good has at most the first chance of failing, and at least the second of holding.
_MOST_FAILING, _LEAST_GOOD = 0.02, 0.8
_USUAL_DOUBT = 0.3
# The shares of the first look to choose from, and the share of the homes that choose.
_KEPT, _HELD_BACK = (0.0, 0.15, 0.3, 0.45, 0.6), 0.25


class Case(NamedTuple):
    """The network's first look at a home, targets × minutes of `truth`, and where and for which targets that holds."""

    outputs: Outputs
    truth: Floats
    holds: Bools
    is_metered: Bools


def uncalibrated(layers: list[unet.Layer]) -> Network:
    nothing = unet.Layer.rounded(np.zeros((1, 1, FACTS + len(TARGETS))), np.zeros(1))
    return Network(TARGETS, USUAL_WATTS, layers, [nothing], np.zeros((len(TARGETS), presence.SIGNS), "f"), 0.0, 0.0)


def synthetic_case(network: Network, mixer: Mixer, seed: list[int]) -> Case:
    home, d = mixer.home(seed)
    minutes, labels, holds = home.read(0, d.pick(list(_LENGTHS), list(_LENGTHS.values())), d)
    habits = Habits.of(minutes.watts, minutes.numbers, minutes.is_known)
    truth = np.einsum("tms->tm", labels.reshape(len(TARGETS), -1, MINUTE)) / MINUTE
    return Case(network.first_look(minutes, habits, np.float32(home.season)), truth, holds, ~home.unmetered)


def fit_revision(cases: list[Case]) -> list[unet.Layer]:
    """Layers that say whether counting a minute's watts brings its estimate nearer the truth."""
    random, facts, gains = np.random.default_rng(0), [], []
    for outputs, truth, holds, _ in cases:
        at = np.nonzero(worth_a_look(outputs))
        # Minutes are drawn by their watts, so that those of fridges do not swamp the rest.
        stakes = holds[at] * (outputs.watts[at] / USUAL_WATTS[at[0]]) * np.where(USUAL_WATTS[at[0]] < 200, 0.1, 1)
        stakes = stakes / np.sqrt(np.bincount(at[0], stakes) + 20)[at[0]]
        kept = random.random(len(stakes)) < stakes * _MINUTES_A_HOME / 60
        facts.append(Consensus.of([outputs]).facts(outputs)[kept])
        gains.append((truth[at] > outputs.watts[at] / 2)[kept])
    fit = MLPClassifier((64, 32), alpha=0.02, batch_size=1024, learning_rate_init=0.002, max_iter=12, random_state=0)
    # It stops after its few rounds on purpose.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fit.fit(np.vstack(facts), np.concatenate(gains))
    return [
        unet.Layer.rounded(weight.T[:, None], bias) for weight, bias in zip(fit.coefs_, fit.intercepts_, strict=True)
    ]


def choose_kept(network: Network, cases: list[Case]) -> float:
    """The share of the first look with the least error over always-zero's, in the mean over targets."""
    errors, true = np.zeros((len(_KEPT), len(TARGETS))), np.zeros(len(TARGETS))
    for first, truth, _, is_metered in cases:
        second, truth = network.second_look(first, Consensus.of([first])), truth * first.minutes.is_known
        true += is_metered * truth.sum(axis=1)
        for error, kept in zip(errors, _KEPT, strict=True):
            both = replace(first, log_odds=kept * first.log_odds + (1 - kept) * second.log_odds)
            error += is_metered * np.abs(both.weights * both.watts - truth).sum(axis=1)
    scores = (errors / true).mean(axis=1)
    print("Error by the share of the first look:", dict(zip(_KEPT, scores.round(4).tolist(), strict=True)))
    return _KEPT[scores.argmin()]


def outcomes(network: Network, case: Case) -> pd.DataFrame:
    """A row for each metered target that was found: its signs of presence, its doubt, and what it proved."""
    revised, known = network.second_look(case.outputs, Consensus.of([case.outputs])), case.outputs.minutes.is_known
    found, truth = revised.weights * revised.watts, case.truth * known
    daily = np.add.reduceat(found - truth, np.arange(0, len(known), DAY_MINUTES), axis=1)
    sums = {
        "found": found,
        "true": truth,
        "error": np.abs(found - truth),
        "daily": np.abs(daily),
        "doubt": revised.doubt,
    }
    table = pd.DataFrame({name: values.sum(axis=1) for name, values in sums.items()} | {"appliance": TARGETS})
    table = table.assign(
        doubt=table.doubt / table.found, signs=list(presence.signs([revised])), days=known.sum() / DAY_MINUTES
    )
    table["proved"] = [verdict_for(one.error, one.true, one.daily / max(one.true, 1)) for one in table.itertuples()]
    return table[case.is_metered & (table.found > 0)]


def _logistic(names: pd.Series, signs: np.ndarray, outcome: pd.Series) -> np.ndarray:
    """Targets × signs of weights. They are mostly shared, since a rare target has too few cases for its own."""
    own = np.eye(len(TARGETS))[[TARGETS.index(name) for name in names]]
    inputs = np.hstack([2 * signs, (own[:, :, None] * signs[:, None] / 2).reshape(len(signs), -1)])
    weights = (
        LogisticRegression(fit_intercept=False, max_iter=1000).fit(inputs, outcome).coef_.reshape(-1, signs.shape[1])
    )
    return 2 * weights[0] + weights[1:] / 2


def doubt_limits(table: pd.DataFrame) -> dict[str, tuple[float, float]]:
    """The most doubt with which each target may be called good, and rough."""
    signs = np.column_stack([np.ones(len(table)), 2 * np.log(table.doubt.clip(0.02, 2) / _USUAL_DOUBT)])

    def doubt_at(outcome: pd.Series, chance: float) -> np.ndarray:
        intercept, slope = _logistic(table.appliance, signs, outcome).T
        return _USUAL_DOUBT * np.exp((logit(chance) - intercept) / slope / 2)

    fails = table.proved == UNRELIABLE
    good = np.minimum(doubt_at(fails, _MOST_FAILING), doubt_at(table.proved == GOOD, _LEAST_GOOD))
    return dict(zip(TARGETS, zip(good.tolist(), doubt_at(fails, 1 / (1 + _COST)).tolist(), strict=True), strict=True))


def calibrate(layers: list[unet.Layer], mixer: Mixer, count: int) -> tuple[Network, dict[str, tuple[float, float]]]:
    """The whole network, and each target's `doubt_limits`, from `count` of the mixer's homes."""
    network = uncalibrated(layers)
    cases = [synthetic_case(network, mixer, [1000, number]) for number in range(count)]
    held_back = round(count * _HELD_BACK)
    network = replace(network, revision=fit_revision(cases[:-held_back]))
    network = replace(network, kept=choose_kept(network, cases[-held_back:]))
    table = pd.concat([outcomes(network, case) for case in cases], ignore_index=True)
    # An appliance counts as present if its estimate is likely to do better than 0 W.
    weights = _logistic(table.appliance, np.vstack(table.signs), table.error < table.true).astype(np.float32)
    network = replace(network, presence=weights, least_presence=_COST / (1 + _COST))
    is_present = [one.signs @ weights[TARGETS.index(one.appliance)] > np.log(_COST) for one in table.itertuples()]
    present = table[np.array(is_present) & (table.days > 1.5)]
    print(pd.crosstab(present.appliance, present.proved))
    return network, doubt_limits(present)
