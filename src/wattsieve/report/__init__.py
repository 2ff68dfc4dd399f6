"""The report and its HTML page."""
