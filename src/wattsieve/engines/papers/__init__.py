"""The two papers' methods, as engines."""
