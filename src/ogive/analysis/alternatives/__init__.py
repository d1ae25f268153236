"""The alternatives that a methods course sets beside logistic regression."""
