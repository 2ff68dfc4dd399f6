"""How the context engine trains. One set of defaults serves every home."""

from dataclasses import dataclass

from wattsieve.features.shortcuts import Shortcuts

# `benchmarks/ablation.py shortcuts` shows what these and bolder ones cost.
_SHORTCUTS = Shortcuts(
    hold_s=80,
    change_watts=25,
    change_share=0.02,
    least_probability=30,
    least_nearby=40,
    nearby_s=900,
    exit_share=0.3,
    exit_probability=5,
)


@dataclass(frozen=True)
class Settings:
    """`rows` and the counts of trees are for each appliance and pass, and `effort` scales them.

    A forest keeps the most useful `features`. Each of its trees sees `round_rows` of the rows, and `tree_features`.
    An engine that is only for checking needs no trees for `live` readings.
    """

    effort: float = 1.0
    rows: int = 50_000
    first_trees: int = 70
    second_trees: int = 140
    leaves: int = 31
    bins: int = 127
    round_rows: int = 10_000
    features: int = 80
    tree_features: int = 24
    live: bool = True
    shortcuts: Shortcuts = _SHORTCUTS

    def scaled(self, count: int, least: int) -> int:
        """A count of rows or trees at this effort, and no fewer than `least`."""
        return max(round(count * float(self.effort**0.75)), least)
