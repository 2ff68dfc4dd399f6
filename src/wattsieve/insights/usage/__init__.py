"""Where the energy and the money went."""
