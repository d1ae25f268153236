"""Files of format version 1, brought up to version 2."""

from typing import Any

from ogive.output.saved.json_fields import Fields


def migrate(content: Fields) -> Fields:
    """The same model in the fields of version 2. Optional fields that version 1 lacks stay absent."""
    columns = [_column(entry, content.each("notes", str)) for entry in content.entries("columns")]
    # Version 1 had only the plain clustered variance.
    sample = {**content.get("sample", dict), "small_sample": False}
    return Fields({**content.content, "version": 2.0, "columns": columns, "sample": sample})


def _column(entry: Fields, notes: list[str]) -> dict[str, Any]:
    # Version 1 read "47%" as 47, and only its note says which columns had the sign.
    in_points = f'The numbers in "{entry.get("name", str)}" were read without their % sign.' in notes
    # It listed every text of a column, so none of its categories stands for unlisted ones.
    return {
        **entry.content,
        "pooled": False,
        "partners": [],
        "spelled": False,
        "percent": "points" if in_points else None,
    }
