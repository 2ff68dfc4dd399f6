"""What to move to cheaper hours."""
