"""Choose among terms. Every search works on the triangular factor, not on the data."""
