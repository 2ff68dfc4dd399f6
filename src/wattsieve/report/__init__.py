"""The report: its figures, and the HTML page that shows them."""
