"""Reads meter exports, research data sets and pandas tables into one `Recording`."""
