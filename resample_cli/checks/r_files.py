"""What an R model's RDS file holds. R itself reads that format, and such a model has R."""

import io
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from resample_cli.checks.seen_rows import seen_rows, share_of_copies
from resample_cli.records import Finding
from resample_cli.tables.cells import Table

# A named vector, a table of `tapply` and a data frame all become a table.
_AS_A_TABLE = "write.csv(as.data.frame(readRDS(commandArgs(TRUE))))"
# lm and glm keep their training rows as `model`.
_TRAINING_ROWS = (
    "kept <- readRDS(commandArgs(TRUE))[['model']]; stopifnot(is.data.frame(kept)); "
    "write.csv(head(kept, 200000), row.names = FALSE)"
)


def table_in(file: str) -> pd.DataFrame:
    return _printed_by(_AS_A_TABLE, file)


def kept_row_findings(model: str, file: str, table: Table) -> Iterator[Finding]:
    """The rows are compared by the columns of numbers that both have."""
    kept = _printed_by(_TRAINING_ROWS, file).select_dtypes("number")
    if names := [name for name in kept if name in table.names and table.holds_numbers(name)]:
        rows = (one[names].to_numpy(float) for one in (kept, table.frame))
        if share := share_of_copies(*rows):
            yield seen_rows(model, share, f"{share:.0%} of the rows of {table.source}")


def _printed_by(expression: str, file: str) -> pd.DataFrame:
    """Empty if the file holds something else, or if there is no R."""
    command = ["Rscript", "--vanilla", "-e", expression, str(Path(file).absolute())]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        return pd.read_csv(io.BytesIO(done.stdout), low_memory=False)
    except (OSError, ValueError, subprocess.CalledProcessError):
        return pd.DataFrame()
