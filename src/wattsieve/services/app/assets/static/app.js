// The behaviour that every page shares.
