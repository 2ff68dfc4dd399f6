"""The default engine: context features, fuzzy rules and boosted trees."""
