"""Home Assistant as a source of readings, and as a destination for each appliance's energy."""
