"""Files of format version 1, brought up to version 2."""

from typing import Any


def migrate(content: dict[str, Any]) -> dict[str, Any]:
    """The same model in the fields of version 2."""
    columns = [_column(entry, content["notes"]) for entry in content["columns"]]
    # Version 1 had only the plain clustered variance.
    sample = {**content["sample"], "small_sample": False}
    return {**content, "version": 2.0, "columns": columns, "sample": sample, "clustering": None}


def _column(entry: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    # Version 1 read "47%" as 47, and only its note says which columns had the sign.
    in_points = f'The numbers in "{entry["name"]}" were read without their % sign.' in notes
    # It listed every text of a column, so none of its categories stands for unlisted ones.
    return {
        **entry,
        "pooled": False,
        "partners": [],
        "spelled": False,
        "percent": "points" if in_points else None,
    }
