"""Local regression, which has a surface and no coefficients."""
