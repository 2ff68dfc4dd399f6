"""Windows, steps, pulses and runs in a series of watts. Arrays only."""
