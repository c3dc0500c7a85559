"""Choose among terms, and validate a choice. Least squares is searched on its triangle alone."""
