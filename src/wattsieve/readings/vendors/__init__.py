"""Vendors: each TOML file here is a stored plan and a way to recognise its files."""
