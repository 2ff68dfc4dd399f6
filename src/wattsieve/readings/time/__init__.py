"""Times: their columns, spellings, zones and spacing."""
