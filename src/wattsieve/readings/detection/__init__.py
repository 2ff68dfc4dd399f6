"""Detection: every guess about a file is made here, and is written into its plan."""
