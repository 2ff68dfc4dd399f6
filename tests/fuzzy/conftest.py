"""Slow, obvious float64 twins of the kernels."""

from types import SimpleNamespace

import numpy as np
import pytest

from wattsieve.fuzzy.rules import RuleBase


def strengths(centres, widths, inputs):
    exponents = -np.square((inputs.astype(float) - centres[:, :, None]) / widths[:, :, None]).sum(axis=1)
    firing = np.exp(exponents - exponents.max(axis=0))
    return firing / firing.sum(axis=0)


def outputs(centres, widths, consequents, inputs):
    return consequents.T @ strengths(centres, widths, inputs)


def parts(rules):
    return [part.astype(float) for part in vars(rules).values()]


def slopes(function, arrays, step=1e-6):
    """Central finite differences of `function(*arrays)` along every element."""
    result = [np.zeros_like(array) for array in arrays]
    for array, slope in zip(arrays, result, strict=True):
        for index in np.ndindex(array.shape):
            array[index] += step
            above = function(*arrays)
            array[index] -= 2 * step
            slope[index] = (above - function(*arrays)) / (2 * step)
            array[index] += step
    return result


def problem(seed, rules=5, inputs=3, outputs=2, rows=300):
    """Random rules, and inputs of mean 0 and deviation 1."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(inputs, rows))
    values = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    shape = rules, inputs
    base = RuleBase(random.normal(size=shape), random.uniform(0.5, 2, shape), random.normal(size=(rules, outputs)))
    return base, values.astype(np.float32)


@pytest.fixture(scope="session")
def twin():
    return SimpleNamespace(strengths=strengths, outputs=outputs, parts=parts, slopes=slopes, problem=problem)
