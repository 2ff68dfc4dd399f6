"""Applies a plan: turns its columns into watts, and puts them on one grid."""
