"""Covariances, intervals, tests and predictions: plain functions of a fit."""
