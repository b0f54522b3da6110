"""For `rank`: a table with one column of scores per model."""

import re

import numpy as np

from resample_cli.errors import InputError, quoted
from resample_cli.inputs import columns
from resample_cli.inputs.table import Table
from resample_cli.records import Floats

_ROW_LABEL = re.compile(
    r"fold|split|repeat|run|seed|data ?set|index|id|unnamed: ?\d+", re.IGNORECASE
)


def read_scores(table: Table) -> tuple[dict[str, Floats], dict[str, str]]:
    """Each model's scores, and the columns that only label the rows."""
    scores, ignored = {}, {}
    for position, name in enumerate(table.names):
        leading = position == 0 and (
            name in table.unnamed or columns.content(table, name) != "numbers"
        )
        if leading or _ROW_LABEL.fullmatch(name):
            ignored[name] = "labels the rows"
            continue
        scores[name] = columns.read_numbers(table, name)
        if np.isnan(scores[name]).any():
            raise InputError(
                f"{quoted(name)} has no score here.",
                "Every model needs one in every row: fill it in, or remove the row.",
                table.at(int(np.isnan(scores[name]).argmax())),
            )
    if len(scores) < 2 or len(table) < 2:
        raise InputError(
            "There is nothing to compare.",
            "The table needs two or more columns of scores, one per model, and two or more rows.",
            table.source,
        )
    return scores, ignored
