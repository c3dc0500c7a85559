"""The smooths of an additive model. Each is a basis and its penalties, and nothing else."""
