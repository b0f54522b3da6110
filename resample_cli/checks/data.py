"""Warnings about the data and the splits: the mistakes that make a score a lie."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from resample_cli.checks.balancing import balancing_doubts
from resample_cli.checks.blocks import block_doubts
from resample_cli.checks.cleaned_borders import cleaned_border_doubts
from resample_cli.checks.duplicates import duplicate_findings
from resample_cli.checks.easy_rows import easy_row_doubts
from resample_cli.checks.filled_targets import filled_target_doubts
from resample_cli.checks.interpolated import interpolated_doubts
from resample_cli.checks.late_lags import late_lag_doubts
from resample_cli.checks.leakage import leakage_findings
from resample_cli.checks.loose_rules import accuracy_notes
from resample_cli.checks.own_metrics import own_metrics_on_trial
from resample_cli.checks.shuffled_folds import shuffled_fold_doubts
from resample_cli.checks.sizes import (
    few_units_warnings,
    many_features_warnings,
)
from resample_cli.checks.undeclared import before_the_fits
from resample_cli.checks.units import check_whole_units, with_queries_kept
from resample_cli.checks.wandering import wandering_doubts
from resample_cli.engine.model import Model
from resample_cli.inference.estimands.design import Design
from resample_cli.inference.estimands.undefined import class_gaps
from resample_cli.metrics import Metric
from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.text.phrases import counted, listing, quoted

# The largest number of each such period within a year.
_IN_A_YEAR = {"quarter": 4, "month": 12, "week": 53}


def data_warnings(
    design: Design, metrics: Sequence[Metric], models: Sequence[Model]
) -> list[Finding]:
    """Every finding about the data and the splits. None needs a fit."""
    check_whole_units(design, metrics)
    to_fit = [model for model in models if model.can_refit]
    warnings = [
        *leakage_findings(design.dataset, design.suspects.groups, metrics, models),
        *late_lag_doubts(design, models),
        *interpolated_doubts(design.dataset),
        *easy_row_doubts(design.dataset, metrics),
        *filled_target_doubts(design.dataset),
        *duplicate_findings(design),
        *_stale_splits(design),
        *_backward_time(design),
        *_time_within_a_year(design),
        *shuffled_fold_doubts(design),
        *with_queries_kept(before_the_fits(design, models), metrics),
        *block_doubts(design),
        *own_metrics_on_trial(design, metrics),
        *_few_units_by_metric(design, metrics),
        *wandering_doubts(design, models),
        *many_features_warnings(design, to_fit),
    ]
    if design.dataset.target.classes is not None:
        warnings += [*_rare_classes(design), *accuracy_notes(design.dataset.target, metrics)]
        warnings += balancing_doubts(design.dataset, metrics)
        # Oversampling leaves the same signs, and has its own doubt.
        if not any(one.code is Code.DUPLICATE_ROWS and one.level == "doubt" for one in warnings):
            warnings += cleaned_border_doubts(design.dataset)
    return warnings


def _few_units_by_metric(design: Design, metrics: Sequence[Metric]) -> Iterator[Finding]:
    """Queries count the same, however many rows each has."""
    unit = next((metric.unit for metric in metrics if metric.has_whole_units), None)
    if unit is None:
        yield from few_units_warnings(design)
        return
    by_queries = design.by_whole_units(unit, np.arange(len(design.dataset)))
    for own, are_whole in ((by_queries, True), (design, False)):
        asked = (one for one in metrics if are_whole or not one.is_default)
        if names := [one.name for one in asked if one.has_whole_units == are_whole]:
            yield from (replace(one, metrics=names) for one in few_units_warnings(own))


def _stale_splits(design: Design) -> Iterator[Finding]:
    """A file of splits knows nothing of the rows that were added since."""
    count, unused = len(design.dataset), design.plan.unused_at_end
    if unused > count / 100:
        yield Finding(
            Code.UNUSED_ROWS,
            f"The last {unused:,} of the {count:,} rows are in no split. The splits may have been "
            "made for an earlier, shorter table.",
            remedy="Write them again for this one.",
        )


def _backward_time(design: Design) -> Iterator[Finding]:
    time = design.dataset.time
    if time is not None and design.plan.train_size and re.search(r"(?i:[ _.]ago)$|Ago$", time.name):
        yield Finding(
            Code.POSSIBLE_TIME,
            f"{quoted(time.name)} counts backwards, so each model is trained on the future.",
            remedy="Give a time that grows, such as a date.",
            column=time.name,
        )


def _time_within_a_year(design: Design) -> Iterator[Finding]:
    dataset, time = design.dataset, design.dataset.time
    if time is None or not design.plan.train_size or time.levels.dtype.kind not in "iuf":
        return
    if time.levels.max() > _IN_A_YEAR.get(time.name.lower(), -np.inf):
        return
    for name in (name for name in dataset.numbers if name.lower() in ("year", "yr")):
        years = pd.Series(dataset.numbers[name]).groupby(time.codes)
        if years.nunique().median() > 1:
            yield Finding(
                Code.POSSIBLE_TIME,
                f"{quoted(time.name)} starts again with each {quoted(name)}, so each model is "
                "trained on later years.",
                remedy="Give a time that grows, such as a date.",
                column=time.name,
            )


def _rare_classes(design: Design) -> Iterator[Finding]:
    target, plan = design.dataset.target, design.plan
    totals = np.bincount(target.values, minlength=len(target.class_names))
    findings = []
    for side, gaps in zip(("test", "training"), class_gaps(design), strict=True):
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
        yield Finding(
            Code.RARE_CLASS,
            f"The class {listing(findings, 3)}. {remedy}, merge rare classes, or collect "
            "more of them.",
        )
