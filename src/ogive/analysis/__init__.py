"""From a fit, or from the data itself, to tables."""
