"""What a harness's log says of its own columns, so that the user need not."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from resample_cli.errors import InputError
from resample_cli.text.phrases import cause

# The column that holds why an item has no mark, where a harness records that.
ERROR = "error"
# The column that says whether anything checked the answer.
GRADED = "graded"
# The column that says whether the harness took the answer from its cache.
CACHED = "cached"


@dataclass(frozen=True)
class Log:
    id: str
    # The column that must be the same wherever an item has a row.
    question: str
    # The columns of marks, by their short names. With only one, it is the default.
    values: Mapping[str, str]
    try_column: str | None = None
    model_column: str | None = None
    # A column whose values are different ways to mark the same answers.
    marking: str | None = None
    # The marks that mean nothing in a row that was not graded.
    graded: tuple[str, ...] = ()
    # The column that says whether a test passed, where the default mark gives partial credit.
    verdict: str | None = None
    # The marks that are better high, whatever their names suggest.
    gains: tuple[str, ...] = ()
    # For a column of marks: the options of its scorer, as text.
    scorers: Mapping[str, str] = field(default_factory=dict)
    # How the harness made one mark of an item's tries, if not by their mean.
    reducer: str | None = None
    # Unless the items were shuffled first: how many were run, and how many the task has.
    picked: tuple[int, int] | None = None
    # The column by which the harness itself clusters the items for its standard error.
    cluster: str | None = None


def digest_of(question: Any) -> str:
    text = json.dumps(question, sort_keys=True)
    return f"#{hashlib.sha256(text.encode()).hexdigest()[:12]}"


def unfinished_error(evidence: str, source: str) -> InputError:
    return InputError(
        f"This run did not finish: {evidence}.",
        "Run it to its end. The items that it did reach may be the easy ones.",
        source,
    )


@contextmanager
def laid_out_as(harness: str, source: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"The file cannot be read as a log of {harness}: {cause(error)}",
            "Check that it is whole, or write its items to a .jsonl file.",
            source,
        ) from error
