"""Long-running and many-home jobs: live splitting over MQTT, and fleets on Dask."""
