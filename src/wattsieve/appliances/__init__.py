"""The appliance catalogue, names, on-thresholds and the household simulator."""
