"""Files to one Recording."""
