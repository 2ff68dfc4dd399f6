"""Research data sets, read by house, appliance and span."""
