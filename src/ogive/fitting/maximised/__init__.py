"""What estimators that use the solver share: their kind of fit, its variance, and the account of separation."""
