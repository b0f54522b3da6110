"""A ratio of the target and another column that was rounded, as savings ÷ income to 2 decimals.

Rounding hides the formula from a search for the target, since 0.04 stands for 0.035 to 0.045. So
the search is for the ratio.
"""

from collections.abc import Iterator

import numpy as np

from resample_cli.checks.fractions import rounding_step
from resample_cli.checks.some_columns import at_both_ends
from resample_cli.records import Dataset, Floats
from resample_cli.text.phrases import quoted

# So many columns are tried on so many rows, whose targets all differ.
COLUMNS, ROWS, FEWEST_ROWS = 40, 200, 50
FEWEST_RATIOS = 10
# The ratio must hold in this share of the rows and, with another column for the target, in less.
HOLDS, BY_CHANCE = 0.95, 0.8
SEARCHED_ROWS = 20_000


def rounded_ratios(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Each such column, and its formula."""
    if dataset.target.classes is not None:
        return
    rows = np.unique(dataset.target.values[:SEARCHED_ROWS], return_index=True)[1]
    rows = rows[:: len(rows) // ROWS + 1]
    numbers = {name: own[rows] for name, own in at_both_ends(dataset.numbers, COLUMNS).items()}
    if len(rows) < FEWEST_ROWS or len(numbers) < 2:
        return
    truth, columns = dataset.target.values[rows], np.array(list(numbers.values()), dtype=float)
    for place, (name, values) in enumerate(numbers.items()):
        is_known = np.isfinite(values)
        ratios = values[is_known]
        step = rounding_step(ratios)
        if step is None or len(ratios) < FEWEST_ROWS or len(np.unique(ratios)) < FEWEST_RATIOS:
            continue
        others = [other for other in numbers if other != name]
        terms = np.delete(columns[:, is_known], place, axis=0)
        if formula := _formula(ratios, step, truth[is_known], terms, others):
            yield name, formula


def _formula(
    ratios: Floats, step: float, truth: Floats, terms: Floats, names: list[str]
) -> str | None:
    """`terms` has a line for each of the other columns."""

    def shares(above: Floats, below: Floats, scale: int) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(
                np.mean(np.abs(scale * above / below - ratios) < 0.51 * step, axis=-1)
            )

    # A ratio to a lag, or to a close estimate, is nearly that to the target.
    rivals = np.vstack([terms, np.roll(truth, len(truth) // 2)])
    for scale in (1, 100):
        for place in np.flatnonzero(shares(terms, truth, scale) >= HOLDS):
            if shares(terms[place], rivals, scale).max() < BY_CHANCE:
                return f"{quoted(names[place])} ÷ the target"
        for place in np.flatnonzero(shares(truth, terms, scale) >= HOLDS):
            if shares(rivals, terms[place], scale).max() < BY_CHANCE:
                return f"the target ÷ {quoted(names[place])}"
    return None
