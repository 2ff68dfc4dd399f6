"""The engine behind the shipped model: the context engine, read in the light of one home."""
