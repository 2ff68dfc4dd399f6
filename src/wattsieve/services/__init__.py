"""Live (MQTT) and fleet (Dask)."""
