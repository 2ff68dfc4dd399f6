"""Fit fuzzy rules to a trained engine's own on and off, and measure their fidelity."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wattsieve.core.recording import Recording
from wattsieve.engines.context.engine import ContextEngine
from wattsieve.engines.context.rule_fitting import fit_rulebook
from wattsieve.engines.context.sampling import Sample
from wattsieve.features.context import CONTEXT, context_table
from wattsieve.features.mains import Mains
from wattsieve.models.route import Route
from wattsieve.scoring.metrics import f1_score


def with_rules(route: Route, homes: Sequence[Recording], seed: int) -> Route:
    """The route with rules for each appliance. An engine other than `context` is returned as it is."""
    engine = route.engine
    if not isinstance(engine, ContextEngine):
        return route
    blocks = [home.coarsened(engine.periods_.averaging_factor(home)) for home in homes]
    table = np.hstack([context_table(Mains(block, engine.inputs_), engine.features_.context) for block in blocks])
    said = np.hstack([engine.estimate(block).is_on for block in blocks])
    is_held = np.arange(table.shape[1]) * 3 // table.shape[1] == 1
    rows = np.flatnonzero(~is_held)[:: max(table.shape[1] // 20_000, 1)]
    features, ones = list(CONTEXT.features(engine.inputs_).values()), np.ones(len(rows), np.float32)
    rules, checks = {}, {}
    for name, is_on in zip(engine.appliances_, said, strict=True):
        uses = np.bincount(engine.learnt_[name].first.on.features.ravel(), minlength=len(table))
        sample = Sample(table[:, rows], np.arange(len(table)), ones, is_on[rows], ones)
        rules[name] = fit_rulebook(name, sample, np.argsort(-uses, kind="stable")[:20], features, seed)
        fidelity = f1_score(is_on[is_held], rules[name].logits(table)[is_held] > 0) if is_on[is_held].any() else None
        checks[name] = replace(route.checks[name], fidelity=fidelity)
    return Route(replace(engine, rules_=rules), checks)
