"""Checks of the assumptions and of prediction: a fit to tables, one topic a file."""
