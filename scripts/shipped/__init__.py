"""What builds the shipped model: simulated and recorded devices, synthetic homes, training and calibration."""
