"""Columns that look like a group, a time or an identifier, although nobody declared them so."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from resample_cli.records.arrays import Floats, Ints, Mask

# A name like patient_id, like patient, or like city.
Naming = Literal["identifier", "subject", "place"]


@dataclass(frozen=True, eq=False)
class Suspect:
    name: str
    # The rows of the dataset that were looked at and have a value, and the rank of that value.
    rows: Ints
    codes: Ints
    # Whether the column holds numbers, which may well be a quantity.
    is_numeric: bool
    named_like: Naming | None = None
    # The other columns that never change within one of its values.
    fixes: Sequence[str] = ()
    # Whether its values are only the start of the column's, as P17 is of P17_scan3.png.
    is_prefix: bool = False
    # Whether each of its rows stands for a declared group.
    counts_groups: bool = False
    # The other columns of a date whose year this is.
    parts: Sequence[str] = ()

    @property
    def levels(self) -> int:
        return int(self.codes.max()) + 1


@dataclass(frozen=True, eq=False)
class MarkedRows:
    """The rows for which a column has a telling word, such as train."""

    name: str
    word: str
    are_marked: Mask
    # False where the word may mean something else, so that the results must bear it out.
    is_sure: bool = True


@dataclass(frozen=True)
class Suspects:
    """Only the targets or the results can show whether a suspect matters."""

    groups: Sequence[Suspect] = ()
    times: Sequence[Suspect] = ()
    identifiers: Sequence[Suspect] = ()
    training_rows: Sequence[MarkedRows] = ()
    # Rows whose target is said to come from a model.
    guessed_targets: Sequence[MarkedRows] = ()
    # A spec's fold column that this run does not split by.
    unused_folds: Sequence[Suspect] = ()
    # A column of numbers that is named `fold`, and has no role.
    numbered_folds: Sequence[Suspect] = ()
    # The columns that are named like sampling weights, and the inverse of each sampling rate.
    weights: Mapping[str, Floats] = field(default_factory=dict)
