"""Columns that give the target away together, although none does alone.

Of such columns, the last in the file is named, since it is the likeliest to be derived. A lag of
the target is known in time, so it is named only if all of them are lags.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, product

import numpy as np
import pandas as pd

from resample_cli.checks.least_squares import left_by
from resample_cli.checks.some_columns import at_both_ends
from resample_cli.records import Dataset, Floats, Ints, Mask
from resample_cli.text.phrases import listing, quoted

# Smaller tables are not examined, and of larger ones only the start.
FEWEST_ROWS, MOST_ROWS = 100, 200_000
FEWEST_TARGETS = 20
# So many columns are tried. A category counts once for each of its values.
COLUMNS = 100
# A formula of two columns must give the target in this share of so many rows.
PAIR_HOLDS, PAIR_ROWS = 0.8, 100
# A weighted sum is fitted to so many rows, and needs so many for each of its columns.
SUM_ROWS, ROWS_PER_COLUMN = 500, 3
# It must leave less than this share of the variance that the best single column leaves.
SUM_LEAVES = 0.001
# Among up to so many numbers, each is also tried as a factor of such a sum, and in a triple.
FACTORS = 30

Triple = Callable[[Floats, Floats, Floats], Floats]

OPERATIONS = {"+": np.add, "−": np.subtract, "×": np.multiply, "÷": np.divide}
# Formulas of three columns that no weighted sum, no product and no multiple of a sum gives.
TRIPLES: dict[str, Triple] = {
    "{} ÷ ({} + {})": lambda a, b, c: a / (b + c),
    "{} ÷ ({} − {})": lambda a, b, c: a / (b - c),
    "({} + {}) ÷ {}": lambda a, b, c: (a + b) / c,
    "({} − {}) ÷ {}": lambda a, b, c: (a - b) / c,
    "{} ÷ {} − {}": lambda a, b, c: a / b - c,
    "{} × {} + {}": lambda a, b, c: a * b + c,
    "{} × {} − {}": lambda a, b, c: a * b - c,
}
SCALES = {"": 1, ", in percent": 100}


def formulas_of_the_target(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Each such column, and the formula that equals the target."""
    target = dataset.target
    if target.classes is not None or len(dataset) < FEWEST_ROWS or not dataset.numbers:
        return
    # Rows that share a target, such as 0, could agree by chance.
    rows = np.unique(target.values[:MOST_ROWS], return_index=True)[1]
    if len(rows) >= FEWEST_TARGETS:
        pairs = list(_pairs(dataset, rows[:: max(len(rows) // PAIR_ROWS, 1)]))
        sampled = rows[:: max(len(rows) // SUM_ROWS, 1)]
        found = pairs or list(_sum_or_product(dataset, sampled))
        yield from found or islice(_triples(dataset, sampled), 1)


def _pairs(dataset: Dataset, rows: Ints) -> Iterator[tuple[str, str]]:
    """Two columns that add up to the target, or the like, as a lag and an unshifted change do."""
    truth, numbers = dataset.target.values[rows], dataset.numbers
    names = list(at_both_ends(numbers, COLUMNS))
    columns = np.array([numbers[name][rows] for name in names], dtype=float)
    tolerance = _tolerance(columns, truth)
    for sign, operation in OPERATIONS.items() if len(names) > 1 else ():
        with np.errstate(all="ignore"):
            agrees = np.abs(operation(columns[:, None], columns) - truth) < tolerance
        for first, second in np.argwhere(agrees.mean(axis=2) > PAIR_HOLDS):
            formula = f"{quoted(names[first])} {sign} {quoted(names[second])}"
            yield _blamed(dataset, [names[first], names[second]]), formula


def _tolerance(columns: Floats, truth: Floats) -> float:
    """A smooth series is nearly its own lag, so a formula must be far closer than any column."""
    alone = np.median(np.nan_to_num(np.abs(columns - truth), nan=np.inf), axis=1).min()
    return float(min(alone, np.median(np.abs(truth - np.median(truth))))) / 100


def _triples(dataset: Dataset, rows: Ints) -> Iterator[tuple[str, str]]:
    """As a share is wins ÷ (wins + losses), or a margin is (price − cost) ÷ price."""
    numbers = {
        name: own[rows, None] for name, own in at_both_ends(dataset.numbers, FACTORS).items()
    }
    numbers = _mostly_filled(numbers, len(rows))
    if len(numbers) < 2:
        return
    names, columns = list(numbers), np.hstack(list(numbers.values())).T
    is_whole = np.isfinite(columns).all(axis=0)
    columns, truth = columns[:, is_whole], dataset.target.values[rows][is_whole]
    tolerance = _tolerance(columns, truth)
    # Two rows rule out nearly every formula, before the others are looked at.
    trial = [len(truth) // 3, 2 * len(truth) // 3]
    every = [columns[:, trial][axis] for axis in np.ix_(*[range(len(names))] * 3)]
    for (written, formula), (unit, scale) in product(TRIPLES.items(), SCALES.items()):
        fits = _agree(formula, every, truth[trial] / scale, tolerance / scale).all(axis=-1)
        for places in np.argwhere(fits):
            if _holds_by_all(formula, columns[places], truth / scale, tolerance / scale):
                used = [names[place] for place in places]
                yield _blamed(dataset, used), written.format(*map(quoted, used)) + unit


def _agree(formula: Triple, inputs: Iterable[Floats], truth: Floats, tolerance: float) -> Mask:
    with np.errstate(all="ignore"):
        return np.asarray(np.abs(formula(*inputs) - truth) < tolerance)


def _holds_by_all(formula: Triple, inputs: Floats, truth: Floats, tolerance: float) -> bool:
    """The formula must need each input: a tiny column can be added to any true one."""
    variants = [inputs, *(inputs * is_kept[:, None] for is_kept in ~np.eye(3, dtype=bool))]
    whole, *without = (_agree(formula, one, truth, tolerance).mean() for one in variants)
    return bool(whole > PAIR_HOLDS >= max(without))


def _sum_or_product(dataset: Dataset, rows: Ints) -> Iterator[tuple[str, str]]:
    """As a rolling mean that includes the target gives with the lags, or a price per unit does."""
    truth, (categories, numbers) = dataset.target.values[rows], _terms(dataset, rows)
    formula, needed = "a weighted sum", _needed_for_a_sum(categories | numbers, truth)
    logs = {name: np.log(values) for name, values in numbers.items() if np.nanmin(values) > 0}
    if not needed and truth.min() > 0:
        formula = "a product or a ratio"
        needed = _needed_for_a_sum(categories | logs, np.log(truth))
    if not needed and truth.min() > 0:
        # A feature may be a logarithm already.
        both = {name: np.hstack([numbers[name], own]) for name, own in logs.items()}
        needed = _needed_for_a_sum(categories | numbers | both, np.log(truth))
    if not needed:
        formula = "the logarithm of a product or a ratio"
        needed = _needed_for_a_sum(categories | logs, truth)
    if needed:
        yield _blamed(dataset, needed), f"{formula} of {listing(map(quoted, needed), 4)}"
    elif len(numbers) <= FACTORS:
        for names, formula in islice(_multiples_of_a_sum(numbers, truth), 1):
            yield _blamed(dataset, names), formula


def _blamed(dataset: Dataset, names: list[str]) -> str:
    def is_lag(name: str) -> bool:
        if dataset.time is None or name not in dataset.numbers:
            return False
        return bool(np.isin(dataset.numbers[name], dataset.target.values).mean() > PAIR_HOLDS)

    order = {name: place for place, name in enumerate(dataset.features)}
    return max(names, key=lambda name: (name in dataset.numbers and not is_lag(name), order[name]))


def _multiples_of_a_sum(
    numbers: dict[str, Floats], truth: Floats
) -> Iterator[tuple[list[str], str]]:
    """As a total is price × (1 − discount), or a wage rate × (hours + overtime)."""
    for factor, values in numbers.items():
        terms = {name: values if name == factor else values * own for name, own in numbers.items()}
        if needed := _needed_for_a_sum(terms, truth):
            others = listing((quoted(name) for name in needed if name != factor), 4)
            yield [factor, *needed], f"{quoted(factor)} times a weighted sum of {others}"


def _needed_for_a_sum(terms: dict[str, Floats], truth: Floats) -> list[str]:
    """The few features whose weighted sum is the truth. Empty if there are none."""
    is_whole = np.isfinite(np.column_stack([truth, *terms.values()])).all(axis=1)
    truth = truth[is_whole]
    terms = {name: columns[is_whole] for name, columns in terms.items()}
    width = sum(columns.shape[1] for columns in terms.values())
    if len(terms) < 2 or len(truth) < max(ROWS_PER_COLUMN * width, FEWEST_TARGETS):
        return []

    def left_by_all(names: list[str]) -> float:
        return left_by(np.hstack([terms[name] for name in names]), truth)

    needed = list(terms)
    # This ends nearly every search, after one fit.
    if left_by_all(needed) >= SUM_LEAVES * truth.var():
        return []
    alone = min(left_by_all([name]) for name in terms)
    limit = SUM_LEAVES * alone
    if left_by_all(needed) >= limit or alone < np.finfo(float).eps * truth.var():
        return []
    for name in terms:
        if left_by_all(others := [one for one in needed if one != name]) < limit:
            needed = others
    return needed


def _terms(dataset: Dataset, rows: Ints) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """The columns that the categories and the numbers bring to a sum."""
    numbers = {
        name: values[rows, None] for name, values in at_both_ends(dataset.numbers, COLUMNS).items()
    }
    numbers = _mostly_filled(numbers, len(rows))
    room, categories = min(COLUMNS, len(rows) // ROWS_PER_COLUMN) - len(numbers), {}
    features, numeric = dataset.features, set(dataset.numbers)
    for name in [name for name in features if name not in numeric][:COLUMNS]:
        codes, levels = pd.factorize(features[name][rows])
        if len(levels) <= room:
            categories[name] = np.asarray(codes[:, None] == np.arange(len(levels)), float)
            room -= len(levels)
    return categories, numbers


def _mostly_filled(numbers: dict[str, Floats], rows: int) -> dict[str, Floats]:
    """The columns with the fewest gaps, as many as leave half of the rows without any."""
    is_whole, kept = np.ones(rows, dtype=bool), set()
    for name in sorted(numbers, key=lambda name: np.isnan(numbers[name]).sum()):
        if (with_it := is_whole & ~np.isnan(numbers[name][:, 0])).mean() >= 0.5:
            is_whole = with_it
            kept.add(name)
    return {name: values for name, values in numbers.items() if name in kept}
