"""A model's figures: the tables behind each are gathered here, and drawn by `drawing`."""

from ogive.output.figures.kinds import KINDS, figure
from ogive.output.figures.report_choice import report_figures

__all__ = ["KINDS", "figure", "report_figures"]
