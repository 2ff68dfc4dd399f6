"""Many homes, each split by itself on a Dask worker."""
