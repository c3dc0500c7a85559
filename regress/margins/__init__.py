"""What a model says of its predictors: adjusted means, their differences, slopes and effects."""
