"""Linear models with losses other than squares."""
