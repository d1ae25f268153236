"""Maxima of a likelihood, free or under constraints, and the proof that there is one."""
