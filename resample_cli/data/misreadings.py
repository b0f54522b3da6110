"""Warnings of columns that may not mean what they were read as."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.data import unusable
from resample_cli.data.builder import DatasetBuilder
from resample_cli.data.missing_codes import feature_code_warnings, missing_code_warnings
from resample_cli.data.numbers_as_text import measurements_in, numbers_as_text_warning
from resample_cli.records import Categories, Dataset, Finding, Floats, Mask
from resample_cli.report import Code
from resample_cli.text.phrases import listing, quoted


def misreading_warnings(builder: DatasetBuilder, dataset: Dataset) -> list[Finding]:
    return [
        *missing_code_warnings(_values(builder, dataset), builder.locate),
        *feature_code_warnings(_numeric_features(dataset), builder.locate),
        *_numbers_as_text(builder, dataset),
        *_unseen_categories(dataset),
        *_other_scales(dataset),
        *_split_groups(dataset.group),
    ]


def _values(builder: DatasetBuilder, dataset: Dataset) -> dict[str, Floats]:
    """The target, and whatever else was read as numbers to be scored."""
    target = dataset.target
    if target.exists and (values := target.decode(target.values)).dtype.kind in "iuf":
        return {target.name: values.astype(float, copy=False)} | builder.other_numbers
    return builder.other_numbers


def _numeric_features(dataset: Dataset) -> dict[str, Floats]:
    return {name: own for name, own in dataset.numbers.items() if name not in dataset.dates}


def _numbers_as_text(builder: DatasetBuilder, dataset: Dataset) -> Iterator[Finding]:
    left_out = [name for name, why in dataset.ignored.items() if why == unusable.DISTINCT_TEXT]
    for name in (*dataset.categorical, *left_out):
        if name in builder.said_to_be_categories or builder.content(name) != "words":
            continue
        if (found := measurements_in(builder.table, name)) is not None:
            yield numbers_as_text_warning(builder.table, name, found, name not in left_out)


# The share of the groups that may be written in two ways by chance.
TWICE_WRITTEN = 0.02


def _split_groups(group: Categories | None) -> Iterator[Finding]:
    """P-0099 and P99 are one patient, who would be on both sides of a split."""
    if group is None or group.levels.dtype.kind not in "OU":
        return
    names = pd.Series(group.names[:100_000], dtype=object)
    # What stands between two numbers is kept, since 1-11 is not 11-1.
    keys = names.str.replace(r"(?<=[^\W\d_])[-_ .]*0*(?=\d)", "", regex=True).str.casefold()
    if (is_again := keys.duplicated()).sum() >= max(2, TWICE_WRITTEN * len(names)):
        example = listing(map(quoted, names[keys == keys[is_again].iloc[0]]), 2)
        yield Finding(
            Code.POSSIBLE_GROUP,
            f"In {quoted(group.name)}, {is_again.sum():,} groups seem to be written in several "
            f"ways, such as {example}. Each way counts as a group of its own.",
            remedy="Write each group in one way.",
            column=group.name,
        )


def _unseen_categories(dataset: Dataset) -> Iterator[Finding]:
    if not dataset.test_file_rows:
        return
    start = dataset.first_file_rows
    for name, column in dataset.categorical.items():
        cells = pd.Series(np.array([*column.names, None], dtype=object)[column.codes])
        yield from between_files(name, cells[:start], cells[start:])
    gaps = {name: np.isnan(values) for name, values in dataset.numeric.items()}
    gaps |= {name: texts == "" for name, texts in dataset.text.items()}
    for name, raw in dataset.raw.items():
        if name in gaps:
            continue
        # A model that takes a column raw does not get its spellings merged, as the others do.
        if pd.api.types.infer_dtype(raw.parts[0]) in ("string", "categorical"):
            yield from between_files(name, *raw.parts)
        elif name not in dataset.categorical:
            gaps[name] = raw.is_missing
    for name, is_gap in gaps.items():
        yield from _blank_warnings(name, is_gap[start:], is_gap[:start].mean())


def _other_scales(dataset: Dataset) -> Iterator[Finding]:
    start = dataset.first_file_rows
    for name, values in _numeric_features(dataset).items() if dataset.test_file_rows else ():
        known = pd.Series(values[:start])
        yield from scale_findings(name, known.mean(), known.std(), pd.Series(values[start:]))


# A unit changes the mean and the spread alike: by over the first factor, and within the second of
# each other. It takes so many different values to tell.
OTHER_UNIT, ALIKE, MANY_VALUES = 8, 2, 30
# A column that spreads over so many times its mean has a long tail, which another site may lack.
# Its mean must then be smaller by the second factor.
LONG_TAIL, WITHOUT_TAIL = 1.5, 50
# A column that may have been 0 in this share of the training rows may well be so in a test.
MOST_ZEROS = 0.6


def scale_findings(
    name: str, mean: float, deviation: float, tested: pd.Series
) -> Iterator[Finding]:
    """A tested column in another unit, or zeroed. `mean` and `deviation` are those of training."""
    if tested.dtype.kind not in "iuf" or not abs(mean) > deviation / 3 > 0:
        return
    # By Cantelli's inequality, at most this share of the training rows were 0.
    usual = 1 / (1 + (mean / deviation) ** 2)
    is_flag = abs(deviation**2 - mean * (1 - mean)) < 0.01 and 0 < mean < 1
    zeros = float((tested == 0).mean())
    if zeros >= 1 - TOLERATED and usual < MOST_ZEROS and len(tested) >= MANY_VALUES and not is_flag:
        yield Finding(
            Code.UNSEEN_CATEGORIES,
            f"In {zeros:.0%} of the test rows, {quoted(name)} is 0, where the model learned from a "
            f"mean of {mean:.3g}.",
            remedy="Fill it in or, if it will not be known, train without it.",
            column=name,
        )
    factor = tested.mean() / mean
    is_alike = factor / ALIKE < tested.std() / deviation < factor * ALIKE
    least = 1 / (WITHOUT_TAIL if deviation > LONG_TAIL * abs(mean) else OTHER_UNIT)
    if is_alike and not least < factor < OTHER_UNIT and tested.nunique() >= MANY_VALUES:
        yield Finding(
            Code.UNLIKE_SCALES,
            f"{quoted(name)} has a mean of {tested.mean():.3g} in the test rows, and of {mean:.3g} "
            "in training. Write it in the unit that the model learned.",
            column=name,
        )


# The share of the test rows that may be new, beyond what the training rows lead one to expect.
TOLERATED = 0.1
FEW_ROWS = 5
# What an imputer writes in the place of a blank.
_FOR_BLANKS = ("missing", "missing_value", "none", "na", "nan", "unknown", "")


def between_files(name: str, training: pd.Series, tested: pd.Series) -> Iterator[Finding]:
    """As many new values are to be expected as there are lone ones (Good and Turing)."""
    counts = training.value_counts(dropna=False)
    counts = counts[counts > 0]
    expected = float((counts == 1).sum() / len(training))
    gaps = float(training.isna().mean())
    yield from unseen_warnings(name, counts.index.tolist(), tested, 2 * expected, gaps)


def _blank_warnings(name: str, is_gap: Mask, usual: float) -> Iterator[Finding]:
    """`usual` is the share of gaps in the training rows, which may explain as many by chance."""
    share = is_gap.mean()
    if share >= max(1 - TOLERATED, usual + TOLERATED) and usual ** is_gap.sum() < 0.001:
        yield Finding(
            Code.UNSEEN_CATEGORIES,
            f"In {share:.0%} of the test rows, {quoted(name)} is blank, where the model learned "
            "from its values. Fill it in or, if it will not be known, train without it.",
            column=name,
        )


def unseen_warnings(
    name: str, known: Collection[Any], tested: pd.Series, expected: float, gaps: float | None = None
) -> Iterator[Finding]:
    """`gaps` is their share of the training rows, where those are at hand.

    If they are not, a model with a category for blanks may have learned from hardly anything else.
    """
    knows_blanks = any(pd.isna(one) or str(one).lower() in _FOR_BLANKS for one in known)
    if gaps is not None or not knows_blanks or tested.isna().all():
        yield from _blank_warnings(name, tested.isna().to_numpy(), 0.5 if gaps is None else gaps)
    tested = tested.astype(object)
    is_new = tested.notna() & ~tested.isin(list(known))
    # A few rows of a small file can be new by chance.
    if is_new.sum() < min(FEW_ROWS, len(tested) / 3) or is_new.mean() < TOLERATED + expected:
        return
    new = listing(map(quoted, tested[is_new].value_counts().index), 3)
    old = listing((quoted(value) for value in known if not pd.isna(value)), 3) or "none"
    yield Finding(
        Code.UNSEEN_CATEGORIES,
        f"In {is_new.mean():.0%} of the test rows, {quoted(name)} has a value that the "
        f"model has never seen: {new}, where it learned from {old}. It can make nothing of them. "
        "If they mean the same, write them as in the training data. If not, train without it.",
        column=name,
    )
