"""Error metrics, and the experiments of the two papers."""
