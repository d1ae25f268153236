"""What the figures share: the words that go with a chart, and the rules that keep single cases out of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ogive.output.figures.drawing.chart import Chart

MOST_PANELS = 30
# Past so many rows, each pass over them costs more than drawing does.
LARGE_SAMPLE = 50_000


@dataclass(frozen=True)
class Described:
    """`alt` says what the chart shows to a reader who cannot see it."""

    chart: Chart
    caption: str
    notes: Sequence[str]
    alt: str


def trimmed_share(cases: int) -> float:
    """The share of cases to leave off either end of an axis, so that it does not give away the most extreme values."""
    return min(math.ceil(200 / cases), 10) / 100
