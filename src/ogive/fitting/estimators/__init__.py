"""The estimators. Each turns a sample into a fit, and declares what that fit offers."""
