"""Additive models: a GLM with quadratic penalties, whose weights a criterion chooses."""
