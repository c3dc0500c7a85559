"""Limits that several layers enforce."""

MAX_COLUMNS = 10_000  # of a model matrix
MAX_LEVELS = 100_000  # that a transform may make or remember, used or not
