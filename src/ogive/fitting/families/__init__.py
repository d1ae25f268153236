"""Likelihoods: from a case's linear predictors to its log-likelihood, its derivatives and its probabilities."""

from ogive.fitting.families.binary import Binary
from ogive.fitting.families.case_likelihood import Weights
from ogive.fitting.families.family import Family
from ogive.fitting.families.links import BOUNDED_LINKS, LINKS, Link
from ogive.fitting.families.multinomial import Multinomial
from ogive.fitting.families.ordinal import Ordinal

FAMILIES: dict[str, type[Family]] = {family.name: family for family in (Binary, Multinomial, Ordinal)}

__all__ = ["BOUNDED_LINKS", "FAMILIES", "LINKS", "Binary", "Family", "Link", "Multinomial", "Ordinal", "Weights"]
