"""The built-in preprocessing, fitted on the training rows of one split.

It is scikit-learn's median imputer, standard scaler and one-hot encoder, written in numpy for
speed and kept to the same arithmetic, so that the matrices are equal to the last bit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from resample_cli.engine.fitting.words import Words
from resample_cli.records import MAX_CATEGORIES, Categories, Dataset, Feature, Floats, Ints
from resample_cli.records.model import Candidate

EPSILON = np.finfo(np.float64).eps
# As in ColumnTransformer: with free text, a matrix emptier than this stays sparse.
SPARSE_BELOW = 0.3
# A large table is scaled this many cells at a time, straight into the order that estimators want.
BLOCK_CELLS = 2**24


def names_of(features: Sequence[Feature], kind: str) -> list[str]:
    return [feature.name for feature in features if feature.kind == kind]


class OneHot:
    def __init__(self, column: Categories, train: Ints) -> None:
        self.column = column
        counts = np.bincount(column.codes[train], minlength=len(column.levels) + 1)
        self.kept = np.flatnonzero(counts)
        # An unseen category has no column: its row is all zeros.
        self.position = np.full(len(counts), -1)
        self.has_rest = len(self.kept) >= MAX_CATEGORIES
        if self.has_rest:
            self.position[self.kept] = MAX_CATEGORIES - 1
            frequent = np.argsort(counts[self.kept], kind="stable")[1 - MAX_CATEGORIES :]
            self.kept = self.kept[np.sort(frequent)]
        self.position[self.kept] = np.arange(len(self.kept))
        self.width = len(self.kept) + 1 if self.has_rest else len(self.kept)

    def ones(self, rows: Ints) -> tuple[Ints, Ints]:
        """The line and the column of each 1."""
        positions = self.position[self.column.codes[rows]]
        seen = np.flatnonzero(positions >= 0)
        return seen, positions[seen]

    def matrix(self, rows: Ints) -> Any:
        places = self.ones(rows)
        return sparse.csr_matrix((np.ones(len(places[0])), places), (len(rows), self.width))

    def names(self) -> list[str]:
        levels = [self.column.name_of(code) for code in self.kept.tolist()]
        if self.has_rest:
            levels.append("(rare)")
        return [f"{self.column.name}={level}" for level in levels]


class Scaler:
    """The imputer and the scaler of some numeric columns."""

    def __init__(self, dataset: Dataset, names: Sequence[str]) -> None:
        self._dataset, self._names = dataset, names
        self._with_gaps = [i for i, name in enumerate(names) if name in dataset.with_gaps]

    def fit_transform(self, train: Ints) -> Floats:
        block = self._gather(train)
        self._medians = np.zeros(len(block))
        for position in self._with_gaps:
            present = block[position][~np.isnan(block[position])]
            self._medians[position] = np.median(present) if len(present) else np.nan
        # A column with no value in the training rows is dropped, as by SimpleImputer.
        self.kept = ~np.isnan(self._medians)
        block = self._imputed(block)
        self.mean = block.sum(axis=1) / len(train)
        block -= self.mean[:, None]
        self.scale = _scales(block, self.mean)
        block /= self.scale[:, None]
        return block.T

    def transform(self, rows: Ints) -> Floats:
        block = self._imputed(self._gather(rows))
        block -= self.mean[:, None]
        block /= self.scale[:, None]
        return block.T

    def _gather(self, rows: Ints) -> Floats:
        """One line per column, so that each column's sums run over adjacent memory."""
        block = np.empty((len(self._names), len(rows)))
        for line, name in zip(block, self._names, strict=True):
            self._dataset.numeric[name].take(rows, out=line, mode="clip")
        return block

    def _imputed(self, block: Floats) -> Floats:
        for position in self._with_gaps:
            block[position][np.isnan(block[position])] = self._medians[position]
        return block if self.kept.all() else block[self.kept]


class Encoder:
    """The fitted preprocessing. Its matrix has numeric columns, then categories, then free text."""

    def __init__(
        self, dataset: Dataset, features: Sequence[Feature], train: Ints, is_sparse: bool = False
    ) -> None:
        self._numeric, self._is_sparse = names_of(features, "numeric"), is_sparse
        step = max(1, BLOCK_CELLS // len(train))
        starts = range(0, max(len(self._numeric), 1), step)
        self._scalers = [Scaler(dataset, self._numeric[start : start + step]) for start in starts]
        self._one_hots = [
            OneHot(dataset.categorical[name], train) for name in names_of(features, "categorical")
        ]
        self._words = {name: Words(dataset.text[name]) for name in names_of(features, "text")}
        plain = self._plain((scaler.fit_transform(train) for scaler in self._scalers), train)
        self.mean, self.scale, self._kept = (
            np.concatenate([getattr(scaler, name) for scaler in self._scalers])
            for name in ("mean", "scale", "kept")
        )
        words = [own.fit_transform(train) for own in self._words.values()]
        width = plain.shape[1] + sum(part.shape[1] for part in words)
        filled = plain.size + sum(part.nnz for part in words)
        self._stays_sparse = is_sparse or filled < SPARSE_BELOW * width * len(train)
        self.training_matrix = self._joined(plain, words)

    def transform(self, rows: Ints) -> Any:
        plain = self._plain((scaler.transform(rows) for scaler in self._scalers), rows)
        return self._joined(plain, [own.transform(rows) for own in self._words.values()])

    def _plain(self, blocks: Iterator[Floats], rows: Ints) -> Any:
        """The numeric columns and the categories."""
        if self._is_sparse:
            parts = [*map(sparse.csr_matrix, blocks), *(hot.matrix(rows) for hot in self._one_hots)]
            return sparse.hstack(parts, format="csr")
        if len(self._scalers) == 1 and not self._one_hots:
            return next(blocks)
        matrix = np.zeros((len(rows), len(self._numeric) + sum(h.width for h in self._one_hots)))
        offset = 0
        for block in blocks:
            matrix[:, offset : offset + block.shape[1]] = block
            offset += block.shape[1]
        for hot in self._one_hots:
            lines, positions = hot.ones(rows)
            matrix[lines, offset + positions] = 1.0
            offset += hot.width
        return np.ascontiguousarray(matrix[:, :offset])

    def _joined(self, plain: Any, words: list[Any]) -> Any:
        if not words:
            return plain
        matrix = sparse.hstack([sparse.csr_matrix(plain), *words]).tocsr()
        return matrix if self._stays_sparse else matrix.toarray()

    def spans(self) -> dict[str, slice]:
        """The columns of the matrix that each feature became."""
        widths = dict(zip(self._numeric, self._kept.astype(int).tolist(), strict=True))
        widths |= {hot.column.name: hot.width for hot in self._one_hots}
        widths |= {name: words.width for name, words in self._words.items()}
        ends = accumulate(widths.values())
        return {
            name: slice(end - widths[name], end) for name, end in zip(widths, ends, strict=True)
        }

    def names(self) -> list[str]:
        """The names of the encoded columns, free text aside."""
        numeric = [name for name, kept in zip(self._numeric, self._kept, strict=True) if kept]
        return numeric + [name for hot in self._one_hots for name in hot.names()]


def _scales(centred: Floats, mean: Floats) -> Floats:
    """StandardScaler's corrected two-pass variance, and its test for a constant column."""
    count = centred.shape[1]
    squares = np.array([(line * line).sum() for line in centred])
    variance = (squares - centred.sum(axis=1) ** 2 / count) / count
    constant = variance <= count * EPSILON * variance + (count * mean * EPSILON) ** 2
    return np.sqrt(np.where(constant, 1.0, variance))


def frame_for(dataset: Dataset, candidate: Candidate, rows: Ints) -> pd.DataFrame:
    """These rows, for a candidate that does without the built-in preprocessing."""
    make = typed_frame if candidate.preprocess == "none" else given_frame
    if candidate.verbatim is not None:
        dataset = replace(dataset, raw={**dataset.raw, **candidate.verbatim.columns})
    frame = make(dataset, candidate.features, rows)
    if candidate.blanked is not None:
        training = np.arange(len(dataset) - dataset.test_file_rows)
        column = make(dataset, [candidate.blanked], training).iloc[:, 0]
        present = np.full(len(rows), column.notna().to_numpy().argmax())
        frame.isetitem(candidate.features.index(candidate.blanked), column.array.take(present))
    return frame


def typed_frame(dataset: Dataset, features: Sequence[Feature], rows: Ints) -> pd.DataFrame:
    """For `preprocess: none`: the columns as they are, with gaps, and labels as categories."""
    columns: dict[str, Any] = {}
    for name, kind in features:
        if kind == "categorical":
            column = dataset.categorical[name]
            codes = np.where(column.codes[rows] < len(column.levels), column.codes[rows], -1)
            columns[name] = pd.Categorical.from_codes(codes, pd.Index(column.levels))
        else:
            columns[name] = (dataset.numeric if kind == "numeric" else dataset.text)[name][rows]
    return pd.DataFrame(columns)


def given_frame(dataset: Dataset, features: Sequence[Feature], rows: Ints) -> pd.DataFrame:
    """The columns as the caller or pandas has them, with their own labels, types and index."""
    parts = [list(dataset.raw[feature.name].parts) for feature in features]
    is_later = rows >= len(parts[0][0])
    # No split mixes the rows of a test frame with the others on one side, but a check may.
    if is_later.any() != is_later.all():
        parts = [[pd.concat(part)] for part in parts]
    side = int(is_later.all())
    columns = [part[side].take(rows - side * len(part[0])) for part in parts]
    frame = pd.DataFrame({column.name: column.reset_index(drop=True) for column in columns})
    index = columns[0].index
    # A bootstrap repeats rows, and a join or `.loc` would multiply those with one number.
    are_row_numbers = index.name is None and index.dtype.kind == "i"
    return frame if are_row_numbers and not index.is_unique else frame.set_axis(index)
