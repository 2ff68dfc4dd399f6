"""Train the solar network on remixes. It needs PyTorch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from wattsieve.solar.days import fortnights
from wattsieve.solar.network import STRIDES, Pools, forward, hourly_inputs, ripple
from wattsieve.solar.scene import Scene

_WIDTH, _BATCH_DAYS, _FORTNIGHTS_A_HOME = 32, 256, 3
_RATE = 0.006
Weights = dict[str, np.ndarray]


class Example(NamedTuple):
    """A home's fortnights. `quarters` are days × 24 × 4 × (ripple, unit, truth), the last two over `ClearSky.watts`."""

    inputs: list[np.ndarray]
    quarters: list[np.ndarray]


def example(scene: Scene, true: np.ndarray) -> Example:
    counted = ~np.isnan(true) & (scene.height > 0)
    tables = ripple(scene), *(np.where(counted, one / scene.sky.watts, 0) for one in (scene.unit, true))
    quarters = np.stack([one.reshape(len(true), 24, -1) for one in tables], axis=-1).astype(np.float16)
    quarters = np.repeat(quarters, 4 // quarters.shape[2], axis=2)
    return Example(fortnights(hourly_inputs(scene).astype(np.float16)), fortnights(quarters))


def new_weights(inputs: int) -> Weights:
    rng, width = np.random.default_rng(0), _WIDTH
    shapes = {"inputs": (inputs, 2 * width), "entry": (2 * width, width), "outputs": (width, 2)}
    biases = {"inputs_bias": np.zeros(2 * width, "f")}
    for number in range(len(STRIDES)):
        parts = {"weeks": 4, "day": 2, "hours": 3}
        shapes |= {f"{name}{number}": (count * width, width) for name, count in parts.items()}
        shapes[f"exit{number}"], biases[f"bias{number}"] = (width, width), np.zeros(width, "f")
    # It starts shallow, and from the dip alone.
    gains = {name: 0.1 if name.startswith(("exit", "outputs")) else 0.8 for name in shapes}
    return biases | {name: rng.normal(0, gains[name] / one[0] ** 0.5, one).astype("f") for name, one in shapes.items()}


def _batch(examples: Sequence[Example], rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor, Pools]:
    """A few fortnights of each of some homes."""
    parts, counts = [], []
    while sum(len(inputs) for inputs, _ in parts) < _BATCH_DAYS:
        home = examples[rng.integers(len(examples))]
        chosen = rng.permutation(len(home.inputs))[:_FORTNIGHTS_A_HOME]
        parts += [(home.inputs[at], home.quarters[at]) for at in chosen]
        counts.append(len(chosen))
    pools = Pools.of(np.array([len(inputs) for inputs, _ in parts]), np.array(counts))
    inputs, quarters = (torch.from_numpy(np.concatenate(one)).float() for one in zip(*parts, strict=True))
    return inputs, quarters, Pools(*(torch.from_numpy(one.toarray()) for one in pools))


def _errors(weights: dict, inputs: torch.Tensor, quarters: torch.Tensor, pools: Pools) -> torch.Tensor:
    """The homes' mean errors by row, by day and in total, as shares of their generation."""
    (share, cloud), (moves, unit, true) = forward(weights, inputs, pools, torch), quarters.unbind(-1)
    wrong = (share[..., None] + cloud[..., None] * moves) * unit - true
    by_home, by_day = (pools.from_fortnights @ pools.from_homes).T, wrong.sum((1, 2))
    sums = [by_home @ wrong.abs().sum((1, 2)), by_home @ by_day.abs(), (by_home @ by_day).abs()]
    return (torch.stack(sums) / (by_home @ (true + 0.05 * unit).sum((1, 2)) + 1e-3)).mean(1)


def trained(start: Weights, examples: Sequence[Example], steps: int, settles: bool) -> Weights:
    """The weights after so many more steps. If it `settles`, the learning rate falls to zero."""
    torch.set_num_threads(1)
    rng, weights = (
        np.random.default_rng(steps),
        {name: torch.tensor(one).requires_grad_() for name, one in start.items()},
    )
    is_hidden = {name: one.ndim == 2 and name != "outputs" for name, one in weights.items()}
    optimisers = [
        torch.optim.Muon([one for name, one in weights.items() if is_hidden[name]], adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam([one for name, one in weights.items() if not is_hidden[name]]),
    ]
    seen = []
    for step in range(steps):
        errors = _errors(weights, *_batch(examples, rng))
        (errors @ torch.tensor([1, 1, 0.5])).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1)
        for optimiser, rate in zip(optimisers, (_RATE, _RATE / 4), strict=True):
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 30, 1 - settles * step / steps)
            optimiser.step()
            optimiser.zero_grad()
        seen.append(errors.detach().numpy())
    print(f"  mean errors at the end of {steps} steps:", np.mean(seen[-200:], axis=0).round(3), flush=True)
    return {name: one.detach().numpy() for name, one in weights.items()}
