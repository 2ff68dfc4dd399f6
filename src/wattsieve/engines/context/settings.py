"""How the context engine trains. One set of defaults serves every home."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """`rows` and `trees` are per appliance and per pass; `effort` scales both."""

    passes: int = 2
    rows: int = 40_000
    first_trees: int = 60
    trees: int = 120
    leaves: int = 31
    rules: int = 24
    rule_inputs: int = 16
    feed_rules: bool = True
    on_chance: float = 0.45
    effort: float = 1.0
    lr: float = 12.0
    ff: float = 0.25
    minleaf: int = 30
    l2: float = 5.0
    wtrees: float = 1.0
    disjoint: bool = True
    extra: bool = False
    wobj: str = "huber"
    debias: float = 1.0
