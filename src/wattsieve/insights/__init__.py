"""Energy, tariffs, load shifting and appliance health."""
