"""Benchmarks: methods scored on homes, periods and seeds, as a spec lists them."""
