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
    rules: int = 32
    rule_inputs: int = 16
    # These two exist so that the ablation can measure what each part brings.
    use_rules: bool = True
    use_claims: bool = True
    lr: float = 12.0
    ff: float = 0.25
    minleaf: int = 30
    l2: float = 5.0
    extra: bool = False
    rw: float = 0.5
    epochs: int = 30

    def scaled(self, count: int, least: int) -> int:
        return max(round(count * self.effort**0.75), least)
