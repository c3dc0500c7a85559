"""Limits that several layers enforce."""

MAX_COLUMNS = 10_000  # of a model matrix
