"""What the methods of a model return, other than pandas objects."""
