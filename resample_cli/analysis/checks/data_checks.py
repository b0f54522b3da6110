"""Warnings about the data and the splits: the mistakes that make a score a lie."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from resample_cli.analysis.checks.size_checks import (
    few_units_warnings,
    many_features_warnings,
    one_period_warnings,
)
from resample_cli.analysis.estimates.sample import Context
from resample_cli.analysis.estimates.undefined import class_gaps
from resample_cli.analysis.methods import INTERVALS, TESTS
from resample_cli.metrics import METRICS, Metric
from resample_cli.records import Dataset, Floats, Ints, Model
from resample_cli.report import Notice
from resample_cli.text.phrases import counted, listing, quoted

# These checks look for strong patterns, which a sample shows as well as the whole file.
SAMPLE_ROWS = 3_000
# The share of the target's variation that may remain between neighbours in one feature.
LEAK_BELOW = {"classification": 0.06, "regression": 0.02}


def data_warnings(
    context: Context, metrics: Sequence[Metric], models: Sequence[Model], test: str | None
) -> list[Notice]:
    """Every warning about the data and the splits. None needs a fit."""
    dataset = context.dataset
    warnings = [*leakage_warnings(dataset), *_duplicates(context), *few_units_warnings(context)]
    warnings += [*one_period_warnings(context, models), *many_features_warnings(context, models)]
    if dataset.outcome.classes is not None:
        warnings += [*_rare_classes(context), *_unbalanced(context, metrics, test)]
    return warnings


def leakage_warnings(dataset: Dataset) -> Iterator[Notice]:
    """Warn of a feature that gives the target away.

    Sorted by such a feature, neighbouring rows nearly always share their target.
    """
    target = dataset.outcome
    rows = np.random.default_rng(0).permutation(len(dataset))[:SAMPLE_ROWS]
    values = target.values[rows]
    if len(rows) < 20:
        return
    if target.classes is None:
        values = pd.Series(values).rank().to_numpy()
        by_chance, forgiven = 2 * values.var(), 0
    else:
        shares = np.bincount(values) / len(rows)
        by_chance, forgiven = 1 - shares @ shares, int(np.count_nonzero(shares)) - 1
        if len(rows) * (1 - shares.max()) < 5:
            return

    def unexplained(feature: Floats | Ints, ordered: bool) -> float:
        order = np.argsort(feature[rows], kind="stable")
        steps = np.diff(values[order])
        if not ordered:
            steps = steps[np.diff(feature[rows][order]) == 0]
        if len(steps) < len(rows) / 2 or by_chance == 0:
            return 1.0
        changes = steps @ steps if target.classes is None else np.count_nonzero(steps)
        if ordered:
            changes -= forgiven
        return float(changes / len(steps) / by_chance)

    left = {name: unexplained(column, True) for name, column in dataset.numeric.items()}
    left |= {name: unexplained(column.codes, False) for name, column in dataset.categorical.items()}
    for name, raw in dataset.raw.items():
        if name not in left:
            comparable = raw.values if raw.is_numeric else pd.factorize(raw.values)[0]
            left[name] = unexplained(comparable, raw.is_numeric)
    limit = LEAK_BELOW[target.task]
    if dataset.time is not None:
        # Any column with a trend sorts a smooth series as well as its time does.
        limit = min(limit, unexplained(dataset.time.codes, True) / 2)
    leaks = sorted((name for name in left if left[name] < limit), key=left.__getitem__)
    if leaks:
        yield Notice(
            code="leakage",
            message=f"{listing(map(quoted, leaks), 4)} all but "
            f"{'gives' if len(leaks) == 1 else 'give'} away the target: alone, {quoted(leaks[0])} "
            f"accounts for {min(1 - left[leaks[0]], 1):.0%} of its variation. If it is not known "
            f"at the time of prediction, add --drop {quoted(leaks[0])}.",
        )


def _row_hashes(columns: Sequence[np.ndarray]) -> np.ndarray:
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        hashes *= np.uint64(1_000_003)
        hashes ^= pd.util.hash_array(column, categorize=False)
    return hashes


def _duplicates(context: Context) -> Iterator[Notice]:
    """Warn of repeated rows that lie on both sides of a split."""
    dataset, split = context.dataset, context.plan.splits[0]
    columns = [
        *dataset.numeric.values(),
        *(column.codes for column in dataset.categorical.values()),
        *dataset.text.values(),
    ] or [raw.values for raw in dataset.raw.values()]
    if not columns or not split.train_size:
        return
    columns.append(dataset.outcome.values)
    # Rows that differ in a few columns cannot be repeats, and most files end here.
    if len(pd.unique(_row_hashes(columns[:3]))) > 0.99 * len(dataset):
        return
    hashes = _row_hashes(columns)
    repeats = len(hashes) - len(pd.unique(hashes))
    if repeats < max(0.02 * len(hashes), 3):
        return
    # With few distinct values, equal rows are to be expected: shuffled columns show how many.
    rng = np.random.default_rng(0)
    shuffled = _row_hashes([rng.permutation(column) for column in columns])
    if repeats < 3 * (len(shuffled) - len(pd.unique(shuffled))):
        return
    if context.plan.has_single_rows:
        crossing = pd.Series(hashes).duplicated(keep=False).mean()
    else:
        crossing = pd.Series(hashes[split.test]).isin(hashes[split.train()]).mean()
    if crossing >= 0.01:
        yield Notice(
            code="duplicate-rows",
            message=f"{counted(repeats, 'row')} of {len(hashes):,} repeat another row, and "
            f"{crossing:.0%} of the test rows have a copy among the training rows, which a model "
            "can simply remember. Remove the repeats, or give them one value of a group column.",
        )


def _rare_classes(context: Context) -> Iterator[Notice]:
    target, plan = context.dataset.outcome, context.plan
    totals = np.bincount(target.values, minlength=len(target.class_names))
    findings = []
    for side, gaps in zip(("test", "training"), class_gaps(context), strict=True):
        for label, splits in sorted(gaps.items()):
            where = ""
            if len(plan.splits) > 1:
                numbers = listing(splits, 6)
                where = f" of {len(splits)} of the {len(plan.splits)} splits ({numbers})"
            findings.append(
                f"{quoted(target.class_names[label])} ({counted(totals[label], 'row')}) is "
                f"missing from the {side} rows{where}"
            )
    if findings:
        folded = plan.repeat_count < len(plan.splits)
        remedy = "Use fewer folds" if folded else "Test on more rows"
        yield Notice(
            code="rare-class",
            message=f"The class {listing(findings, 3)}. {remedy}, merge rare classes, or collect "
            "more of them.",
        )


def _unbalanced(context: Context, metrics: Sequence[Metric], test: str | None) -> Iterator[Notice]:
    dataset = context.dataset
    weights = dataset.outcome.weights
    totals = np.bincount(dataset.outcome.values, None if weights is None else weights.values)
    shares = totals / totals.sum()
    if metrics[0].name in ("accuracy", "error") and shares.max() >= 0.85:
        advice = "Put another metric first, as with --metric balanced_accuracy."
        asked = {
            "--test": TESTS.get(test or ""),
            "--interval": INTERVALS.get(context.options.interval),
        }
        balanced = METRICS["balanced_accuracy"]
        if unsuited := [flag for flag, one in asked.items() if one and not one.suits(balanced)]:
            advice = f"Put balanced_accuracy first, and leave out {listing(unsuited)}."
        yield Notice(
            code="unbalanced-accuracy",
            message=f"{shares.max():.1%} of the rows are "
            f"{quoted(dataset.outcome.class_names[shares.argmax()])}, so always saying so has an "
            f"accuracy of {shares.max():.3f}. {advice}",
        )
