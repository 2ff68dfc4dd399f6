"""What each column measures: its role, direction, unit and kind."""
