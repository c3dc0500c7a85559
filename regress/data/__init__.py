"""A user's frame as columns. All use of narwhals, Arrow and Dask is here; it knows no formula."""
