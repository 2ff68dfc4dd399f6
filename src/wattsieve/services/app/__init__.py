"""`wattsieve serve`: a local app over the workflows that the command line calls."""
