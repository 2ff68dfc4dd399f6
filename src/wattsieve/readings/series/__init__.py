"""Turns planned columns into watts, and puts them on one grid."""
