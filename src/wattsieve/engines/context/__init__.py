"""The default engine: context features, boosted trees, and fuzzy rules that describe them."""
