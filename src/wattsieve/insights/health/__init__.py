"""Signs that an appliance is failing."""
