"""`describe`: a look at every column before any model is fitted."""

from collections.abc import Mapping, Sequence
from typing import Any

from ogive.analysis.descriptive.by_group import describe_by
from ogive.analysis.descriptive.screening import screen_columns, screening_table
from ogive.common.messages import option
from ogive.common.names import Names
from ogive.common.progress import working
from ogive.common.table import Table
from ogive.data.dataset import unknown_column
from ogive.errors import OgiveError
from ogive.fitting.option_subsets import FIT_OPTIONS, options_for
from ogive.fitting.sample.analysis_sample import open_matched
from ogive.fitting.sample.partition import partition


def describe(
    data: object,
    by: str | None = None,
    *,
    columns: Sequence[str] | None = None,
    where: str | None = None,
    frequency: str | None = None,
    sampling_weights: str | None = None,
    labels: Mapping[str, str] | None = None,
    memory: str | int | None = None,
    scheduler: str | None = None,
    **reading: Any,
) -> Table:
    """Each column's type, label, missing values, range or levels, and suspicious codes; or with `by`, a Table 1.

    Args:
        data: As for `ogive.fit`.
        by: A column of groups. The table then gives n (%) or mean (SD) in each, with standardised differences.
        columns: The columns to describe. By default, all.
        where: With `by`, a condition that cases must meet.
        frequency: With `by`, a column that counts the identical cases in each row.
        sampling_weights: With `by`, a column of a survey's weights.
        labels: Names for columns, as `{"sysBP": "Systolic pressure"}`.
        memory: The most memory to work in, such as "2GB". Larger files are streamed.
        scheduler: The address of a Dask scheduler to work on.
        **reading: The options of `ogive.read`, for a file.
    """
    grouped = {"where": where, "frequency": frequency, "sampling_weights": sampling_weights}
    taken = {**grouped, "labels": labels, "memory": memory, "scheduler": scheduler}
    refused = [name for name in FIT_OPTIONS if name not in taken]
    if by is None and (given := [name for name, value in grouped.items() if value is not None]):
        raise OgiveError(
            f"{option(given[0])} needs {option('by')}; without that, describe screens the rows as they are."
        )
    if not isinstance(by, str | None):
        raise OgiveError(f"{option('by')} takes the name of one column.")
    with options_for("describe", taken | reading, refused, ["by", "columns"]) as options, working("Describing"):
        origin, options = open_matched(data, options)
        known = Names(origin.columns)
        wanted = [columns] if isinstance(columns, str) else columns or origin.columns
        chosen, by = list(dict.fromkeys(map(known.spelling, wanted))), known.spelling(by)
        for name in chosen if by is None else (*chosen, by):
            if name not in known:
                raise unknown_column(name, origin.name, origin.columns)
        if by is None:
            parts = partition(origin, chosen, memory, scheduler)
            table = screening_table(screen_columns(parts, options.labels), parts.metadata)
        else:
            table = describe_by(origin, by, chosen, options)
    return table
