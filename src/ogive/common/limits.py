"""Sizes past which a model is refused at once, rather than left to exhaust time or memory."""

FORMULA_CHARACTERS = 200_000
FORMULA_NESTING = 30
COEFFICIENTS = 5_000
LEVELS = 5_000
OUTCOME_LEVELS = 50
POLYNOMIAL_DEGREE = 12
SPLINE_DF = 50
GRID_POINTS = 10_000
TABLE_CELLS = 1_000_000
# Squares of larger or smaller predictor values leave the range of a float.
MAGNITUDE = 1e100
