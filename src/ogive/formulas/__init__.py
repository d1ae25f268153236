"""From a formula's text to the design matrix."""
