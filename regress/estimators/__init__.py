"""From a design to a fit. Only this layer knows which estimator ran."""
