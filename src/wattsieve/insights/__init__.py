"""What a split says about a home: energy, cost, load shifting and appliance health."""
