"""Estimates, intervals and tests: a fit to tables, one topic a file."""
