"""Least squares on arrays that arrive in row blocks. Nothing here knows of formulas."""
