"""The public functions and classes. Each method is a signature, a docstring and a call."""
