"""Choosing among models: blocks, comparisons, stepwise selection and bootstrap validation."""
