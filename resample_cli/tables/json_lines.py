"""Reads JSON Lines: one object to a line, with nested keys as a.b."""

import io
import json
import warnings

import pandas as pd

from resample_cli.errors import InputError
from resample_cli.text.phrases import cause


def read_json_lines(text: str, source: str) -> tuple[pd.DataFrame, list[int]]:
    """The table, and the line of each of its rows."""
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    try:
        if not all(line.lstrip().startswith("{") for line in lines.values()):
            raise ValueError("a line is no object")
        # Newer versions of pandas warn of `convert_dates`, and older ones need it.
        with warnings.catch_warnings(action="ignore"):
            frame = pd.read_json(
                io.StringIO(text),
                lines=True,
                dtype=False,
                convert_axes=False,
                convert_dates=False,
                precise_float=True,
            )
        if len(frame) != len(lines):
            raise ValueError("a line holds several objects")
    except ValueError as error:
        # pandas does not say on which line it failed.
        for number, line in lines.items():
            _check_line(line, f"{source}, line {number}")
        raise InputError(
            f"The file cannot be read as JSON Lines: {cause(error)}",
            "Write a number of more than 19 digits as text.",
            source,
        ) from error
    return _flattened(frame), list(lines)


def _check_line(line: str, where: str) -> None:
    remedy = 'Each line is one object, as in {"question": 7, "correct": true}.'
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "it nests too deeply")
        raise InputError(f"This line is not JSON: {reason}.", remedy, where) from error
    if not isinstance(record, dict):
        raise InputError("This line is not a JSON object.", remedy, where)


def _flattened(frame: pd.DataFrame) -> pd.DataFrame:
    columns: list[pd.DataFrame | pd.Series] = []
    for name, column in frame.items():
        first = column.first_valid_index() if column.dtype == object else None
        if first is not None and isinstance(column[first], dict):
            inner = [cell if isinstance(cell, dict) else {} for cell in column.tolist()]
            columns.append(_flattened(pd.DataFrame(inner)).add_prefix(f"{name}."))
        else:
            columns.append(column)
    return pd.concat(columns, axis=1) if columns else frame
