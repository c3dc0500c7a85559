"""An expression and a dataset give a column: the functions, and what they learn."""
