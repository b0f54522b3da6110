"""Predicts the test rows again for each column, with that column's values taken from other rows."""

import warnings
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from resample_cli.engine.fitting.predict import Needs, finish, predict
from resample_cli.engine.fitting.preprocess import frame_for
from resample_cli.engine.fitting.split_data import given_to
from resample_cli.engine.probes.probe import Arrays, Fitted
from resample_cli.errors import USER_FAILURES
from resample_cli.records import Ints, Outcomes, digest
from resample_cli.text.phrases import cause

# Copies of a small matrix are predicted together, up to this many rows and cells.
STACKED_ROWS, STACKED_CELLS = 10_000, 2**22
REDRAWS = 8
_OUTPUTS = ("predicted", "probabilities", "margins")


@dataclass(frozen=True, eq=False)
class Shuffling:
    """A probe. The values come from all tested rows, since one split may test a single group."""

    pool: Ints
    shuffles: int
    needs: Needs
    seed: int
    # The group of each row of the dataset, if there are groups.
    groups: Ints | None = None

    @cached_property
    def key(self) -> str:
        return digest(["shuffling", self.pool, self.shuffles, self.needs, self.groups])

    def donors(self, test: Ints) -> list[Ints]:
        """For each shuffle, the row that gives each test row its value."""
        rng = np.random.default_rng([self.seed, zlib.crc32(test.astype(np.int64).tobytes())])
        return [self._draw(test, rng) for _ in range(self.shuffles)]

    def _draw(self, test: Ints, rng: np.random.Generator) -> Ints:
        """A row of the same group would often give the same value, so it is drawn again."""
        donors = rng.choice(self.pool, len(test), replace=False)
        if self.groups is not None:
            for _ in range(REDRAWS):
                is_same = self.groups[donors] == self.groups[test]
                donors[is_same] = rng.choice(self.pool, int(is_same.sum()))
        return donors

    def __call__(self, fitted: Fitted) -> Arrays:
        """Each output has one line per shuffle and column, and `failures` says why one is blank."""
        answers: list[Outcomes | str] = []
        # Whatever the model warns of, the user's own rows did not cause it.
        with warnings.catch_warnings(action="ignore"):
            own = _features(fitted, fitted.test)
            for donors in self.donors(fitted.test):
                for count, query in _queries(fitted, own, _features(fitted, donors)):
                    answers += self._answers(fitted, query, count)
        arrays = {"failures": np.array([one if isinstance(one, str) else "" for one in answers])}
        first = next((one for one in answers if isinstance(one, Outcomes)), None)
        for name in _OUTPUTS:
            if getattr(first, name, None) is not None:
                lines = [getattr(first if isinstance(one, str) else one, name) for one in answers]
                arrays[name] = np.stack(lines)
        return {f"shuffled_{name}": array for name, array in arrays.items()}

    def _answers(self, fitted: Fitted, query: Any, count: int) -> Sequence[Outcomes | str]:
        """The outcomes of `count` copies of the test rows, or why there are none."""
        needs = self.needs.of([fitted.candidate])
        size, target = len(fitted.test), fitted.dataset.target
        try:
            for step in fitted.steps:
                query = step.transform(given_to(step, query))
            asked = [(fitted.estimator, query, np.tile(fitted.test, count))]
            outcomes = finish(
                predict(asked, target, needs, self.seed).outcomes[0], fitted.candidate
            )
        except USER_FAILURES as error:
            return [cause(error)] * count
        return [outcomes.take(slice(copy * size, (copy + 1) * size)) for copy in range(count)]


def shuffled_outcomes(probed: Sequence[Arrays], own: Outcomes, line: int) -> Outcomes | str:
    """One line of every split's arrays as outcomes like `own`, or why it could not be predicted."""
    for arrays in probed:
        if failure := str(arrays["shuffled_failures"][line]):
            return failure
    outputs: dict[str, Any] = {
        name: np.concatenate([arrays[f"shuffled_{name}"][line] for arrays in probed])
        if all(f"shuffled_{name}" in arrays for arrays in probed)
        else None
        for name in _OUTPUTS
    }
    return replace(own, **outputs)


def _features(fitted: Fitted, rows: Ints) -> Any:
    """These rows as the model's first step gets them."""
    if fitted.encoder is not None:
        return fitted.encoder.transform(rows)
    if getattr(fitted.estimator, "cells", None) is not None:
        return fitted.estimator.cells.take(rows)
    return frame_for(fitted.dataset, fitted.candidate, rows)


def _queries(fitted: Fitted, own: Any, donated: Any) -> Iterator[tuple[int, Any]]:
    """A copy of `own` for each column in turn, with that column from `donated`.

    Each query comes with the number of copies that it holds. A frame holds one, since the code
    that takes it may look at its index or at neighbouring rows.
    """
    if isinstance(own, pd.DataFrame):
        for position in range(own.shape[1]):
            mixed = own.copy()
            mixed.isetitem(position, donated.iloc[:, position].array)
            yield 1, mixed
        return
    spans = fitted.encoder.spans()
    blocks = [spans[feature.name] for feature in fitted.candidate.features]
    if bool(sparse.issparse(own)):
        for block in blocks:
            parts = [own[:, : block.start], donated[:, block], own[:, block.stop :]]
            yield 1, sparse.hstack(parts, format="csr")
        return
    step = max(1, min(STACKED_ROWS // len(own), STACKED_CELLS // max(own.size, 1)))
    for start in range(0, len(blocks), step):
        batch = blocks[start : start + step]
        stack = np.repeat(own[None], len(batch), axis=0)
        for copy, block in zip(stack, batch, strict=True):
            copy[:, block] = donated[:, block]
        yield len(batch), stack.reshape(len(batch) * len(own), -1)
