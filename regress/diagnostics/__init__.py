"""Influence, and tests of what a model assumes."""
