"""Probabilities and effects, through one pipeline: set predictors, predict, contrast, average."""
