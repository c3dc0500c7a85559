"""The public functions and classes. They check their options, and compute nothing themselves."""
