"""The plan for reading a file, and its TOML form."""
