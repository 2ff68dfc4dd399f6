"""Tariffs, and the price of each moment."""
