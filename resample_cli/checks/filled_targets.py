"""Targets that were missing, and were filled with a mean. Any model predicts those well."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from resample_cli.checks.likeness import centred_within
from resample_cli.checks.some_columns import at_both_ends
from resample_cli.records import Dataset, Finding, Floats, Ints
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# So many features with up to so many values are tried, in a table of up to so many rows.
COLUMNS, MOST_LEVELS, MOST_ROWS = 30, 50, 200_000
# A target needs so many values, or a mean could well be one of them.
FEWEST_VALUES = 50
# It takes this share of the rows, and so many.
FILLED, FEWEST_FILLED = 0.05, 20
# A target equals a mean if it lies within this share of their standard deviation.
EQUAL = 1e-4


def filled_target_doubts(dataset: Dataset) -> Iterator[Finding]:
    """Filling gaps with a mean leaves that mean as it was."""
    target = dataset.target
    if not target.exists or target.classes is not None or len(dataset) > MOST_ROWS:
        return
    counts = pd.Series(target.values).value_counts()
    least = max(FEWEST_FILLED, FILLED * len(dataset))
    if len(counts) < FEWEST_VALUES or counts[counts > 2].head(MOST_LEVELS).sum() < least:
        return
    for words, codes in _categories(dataset):
        if (filled := _rows_at_their_mean(target.values, codes)) >= least:
            yield Finding(
                Code.MISSING_TARGETS,
                f"In {filled / len(dataset):.0%} of the rows, {quoted(target.name)} equals its "
                f"mean{words}. Gaps seem to have been filled, and any model predicts those well.",
                remedy="Leave them blank.",
                column=target.name,
                is_only_for_bounds=True,
            )
            return


def _categories(dataset: Dataset) -> Iterator[tuple[str, Ints]]:
    yield "", np.zeros(len(dataset), dtype=np.intp)
    for name, values in at_both_ends(dataset.features, COLUMNS).items():
        codes, levels = pd.factorize(values, use_na_sentinel=False)
        if len(levels) <= MOST_LEVELS:
            yield f" for each {quoted(name)}", codes


def _rows_at_their_mean(truth: Floats, codes: Ints) -> int:
    """A category in which the target hardly varies does not count."""
    distances = centred_within(truth, codes)
    spreads = np.sqrt(np.bincount(codes, distances**2) / np.bincount(codes))[codes]
    is_at_mean = (np.abs(distances) <= EQUAL * spreads) & (spreads > truth.std() / 100)
    # One or two rows of a category may lie at its mean by chance.
    return int(np.sum(is_at_mean & (np.bincount(codes, is_at_mean)[codes] > 2)))
