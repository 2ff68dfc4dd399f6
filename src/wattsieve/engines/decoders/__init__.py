"""Decoders turn an engine's probabilities into on, off and watts. A model stores each one's settings."""
