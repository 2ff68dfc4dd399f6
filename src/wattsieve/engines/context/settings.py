"""How the context engine trains. One set of defaults serves every home."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """`rows` and the counts of trees are for each appliance and pass, and `effort` scales them."""

    effort: float = 1.0
    rows: int = 50_000
    first_trees: int = 70
    second_trees: int = 140
    leaves: int = 31

    def scaled(self, count: int, least: int) -> int:
        """A count of rows or trees at this effort, and no fewer than `least`."""
        return max(round(count * float(self.effort**0.75)), least)
