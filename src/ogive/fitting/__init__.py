"""From data and options to a fit: the sample, the family, the estimator and the variance."""
