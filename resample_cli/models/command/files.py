"""The files that a command reads, and the one that it writes."""

import csv
import re
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.data.labels import label_key
from resample_cli.data.target import as_probabilities
from resample_cli.engine.fitting.outputs import ROUNDING
from resample_cli.models.command.process import CommandError, SurplusLines
from resample_cli.models.command.spellings import Spellings
from resample_cli.records import Floats, Ints
from resample_cli.text.phrases import counted, listing, quoted

Hashes = NDArray[np.uint64]


def hashes_of(frame: pd.DataFrame) -> Hashes:
    return np.asarray(pd.util.hash_pandas_object(frame, index=False), np.uint64)


@dataclass
class CsvWriter:
    """Turning numbers into text takes far longer than writing it, so each row's line is kept."""

    # It keeps about this many lines for each set of columns.
    rows: int
    spellings: Spellings
    _known: dict[Hashable, pd.Series] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker makes its own lines."""
        return CsvWriter, (self.rows, self.spellings)

    def write(self, path: Path, frame: pd.DataFrame, hashes: Hashes) -> None:
        key = tuple(frame.dtypes.astype(str).items())
        known = self._known.get(key, pd.Series([], np.empty(0, np.uint64), object))
        lines = known.reindex(hashes).to_numpy(object, copy=True)
        is_new = pd.isna(lines)
        if is_new.any():
            cells = frame[is_new].astype(object)
            rows = cells.where(cells.notna(), None).to_numpy(copy=True)
            for place, name in enumerate(frame.columns):
                if spelling := self.spellings.cells.get(name):
                    rows[:, place] = [spelling.get(cell, cell) for cell in rows[:, place]]
            lines[is_new] = _lines(rows.tolist())
            if len(known) < self.rows:
                new = pd.Series(lines[is_new], hashes[is_new], object)
                self._known[key] = pd.concat([known, new[~new.index.duplicated()]])
        header = [self.spellings.headers.get(name, name) for name in frame.columns]
        with path.open("wb") as file:
            file.write(b"".join([*_lines([header]), *lines]))


def _lines(rows: Sequence[Sequence[Any]]) -> list[bytes]:
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), lineterminator="\n").writerows(rows)
    # R would skip the line of a lone empty cell.
    return [b"NA\n" if line == '""\n' else line.encode(errors="replace") for line in lines]


class Answer(NamedTuple):
    # The user's own labels, or the values.
    predicted: NDArray[Any]
    # A column for each of the target's classes.
    probabilities: Floats | None = None

    def take(self, rows: Ints) -> "Answer":
        chances = None if self.probabilities is None else self.probabilities[rows]
        return Answer(self.predicted[rows], chances)


def read_answer(
    path: Path, rows: int, classes: Sequence[Any], seen: Sequence[Any], is_ranked: bool
) -> Answer:
    """`classes` is empty for a regression. A class not `seen` in training needs no column."""
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            table = pd.read_csv(path, dtype=str, keep_default_na=False, index_col=False)
    except FileNotFoundError:
        raise CommandError("it wrote no file to {out}.") from None
    except pd.errors.ParserWarning:
        raise CommandError(
            "its {out} has more cells in a line than in its header, as with decimal commas or "
            "row names."
        ) from None
    except (OSError, ValueError) as error:
        raise CommandError(f"its {{out}} is no UTF-8 CSV: {error}.") from None
    table.columns = table.columns.str.strip()
    scores = [name for name in table.columns if name.startswith("p_")]
    if not classes:
        scores = [name for name in scores if re.fullmatch(r"p_-?\d+(\.\d+)?", name)]
    if "prediction" not in table and not scores:
        wanted = "`prediction`" + (f" or {listing(f'p_{one}' for one in classes)}" * bool(classes))
        found = listing(map(quoted, table.columns), 4)
        raise CommandError(f"its {{out}} needs a header with {wanted}, but starts with {found}.")
    if len(table) != rows:
        kind = SurplusLines if len(table) > rows else CommandError
        raise kind(f"it wrote {counted(len(table), 'line')} for {counted(rows, 'test row')}.")
    if not classes:
        return Answer(_values(table, scores, is_ranked))
    probabilities = _probabilities(table[scores], classes, seen) if scores else None
    if "prediction" not in table:
        assert probabilities is not None
        return Answer(np.asarray(classes)[probabilities.argmax(axis=1)], probabilities)
    codes, texts = pd.factorize(table["prediction"])
    positions = np.array(
        [_position(text, classes, f"it predicted {quoted(text)}") for text in texts]
    )
    if probabilities is not None and len(texts) > 1:
        own = probabilities[np.arange(rows), positions[codes]]
        if (own < probabilities.max(axis=1)).all():
            raise CommandError(
                "no prediction is the likeliest class of its row, so the names of its columns of "
                "probabilities seem to be mixed up."
            )
    return Answer(np.asarray(classes)[positions[codes]], probabilities)


def _values(table: pd.DataFrame, chances: list[str], is_ranked: bool) -> Floats:
    """The `prediction`, or else the expected grade. To rank by bare grades would tie most rows."""
    grades = np.array([float(name[2:]) for name in chances])
    if "prediction" in table:
        predicted = _numbers(table["prediction"])
        if not (is_ranked and chances and np.isin(predicted, [0, *grades]).all()):
            return predicted
    probabilities = np.column_stack([_chances(table[name]) for name in chances])
    # The grade 0 adds nothing, so it needs no column.
    if 0 in grades or not (is_ranked or chances == ["p_1"]):
        _check_totals(probabilities)
    return np.asarray((probabilities * grades).sum(axis=1))


def _position(text: str, classes: Sequence[Any], fault: str) -> int:
    """A program may well write 1.0 for 1, or TRUE for True."""
    for spelling in (str, label_key, _as_in_r):
        known = [spelling(label) for label in classes]
        if known.count(spelling(text)) == 1:
            return known.index(spelling(text))
    raise CommandError(f"{fault}, but the classes are {listing(map(quoted, classes))}.")


def _as_in_r(label: Any) -> str:
    """R reads T as TRUE, and puts a dot in the place of a space in a column's name."""
    return {"T": "TRUE", "F": "FALSE"}.get(str(label), re.sub(r"\W", ".", str(label)))


def _numbers(column: pd.Series) -> Floats:
    is_number = np.isfinite(pd.to_numeric(column, errors="coerce").to_numpy(float))
    if not is_number.all():
        row = int(is_number.argmin())
        raise CommandError(
            f"its {column.name} for row {row + 1} of {{test}} is {quoted(column.iloc[row])}."
        )
    return column.to_numpy(object).astype(float)


def _probabilities(table: pd.DataFrame, classes: Sequence[Any], seen: Sequence[Any]) -> Floats:
    found = np.zeros((len(table), len(classes)))
    given = []
    for name in table.columns:
        given.append(_position(name[2:], classes, f"it wrote the column {quoted(name)}"))
        found[:, given[-1]] = _chances(table[name])
    if len(classes) == 2 and len(given) == 1:
        found[:, 1 - given[0]] = 1 - found[:, given[0]]
    elif lacking := [one for at, one in enumerate(classes) if at not in given and one in seen]:
        raise CommandError(f"its {{out}} lacks {listing(f'p_{one}' for one in lacking)}.")
    _check_totals(found)
    return found


def _chances(column: pd.Series) -> Floats:
    values = _numbers(column)
    if (probabilities := as_probabilities(values)) is None:
        reach = f"{values.min():.4g} to {values.max():.4g}"
        raise CommandError(f"its {column.name} runs from {reach}, and not within 0 to 1.")
    return probabilities


def _check_totals(probabilities: Floats) -> None:
    totals = probabilities.sum(axis=1)
    worst = totals[np.abs(totals - 1).argmax()]
    if abs(worst - 1) > ROUNDING * probabilities.shape[1]:
        raise CommandError(f"the probabilities of a row add up to {worst:.4g}, and not to 1.")
