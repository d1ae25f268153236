"""Standard errors and degrees of freedom."""
