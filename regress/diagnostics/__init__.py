"""Influence, and tests of what least squares assumes."""
