"""The methods that a benchmark compares, behind one interface."""
