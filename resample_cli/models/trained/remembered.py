"""Holds the tested rows against what a trained model remembers of its training."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from resample_cli.checks.seen_rows import seen_rows
from resample_cli.data.builder import DatasetBuilder
from resample_cli.errors import InputError
from resample_cli.estimators.introspection import parts_of
from resample_cli.models.trained.columns import columns_for
from resample_cli.records import Finding, Floats
from resample_cli.report import Code
from resample_cli.saving.provenance import Provenance
from resample_cli.text.phrases import quoted

MANY_VALUES = 20


def overlap_findings(
    model: str, known: Provenance, share: float | None, builder: DatasetBuilder
) -> list[Finding]:
    """`share` is what `share_seen` gave."""
    findings: list[Finding] = []
    if share is not None:
        rows = f"{_about(share)} of the rows of {builder.tables[-1].source}"
        findings.append(seen_rows(model, share, rows))
    for check in (_sketched_groups, _seen_times):
        # The table may lack these columns, as when a wrapper of the user's makes them.
        with suppress(InputError):
            findings += check(model, known, builder)
    return findings


def same_mean_findings(
    name: str, models: Iterable[Any], columns: Iterable[pd.Series], source: str
) -> Iterator[Finding]:
    """scikit-learn's scalers and imputers keep their columns' means, and its neighbours the rows.

    Other rows would not have the same mean to ten digits, in a column of many values.
    """
    parts = [part for model in models for part in parts_of(model, with_clones=True)]
    kept = [means for part in parts for means in _means_in(getattr(part, "__dict__", {}))]
    varied = [one for one in columns if one.dtype.kind in "iuf" and one.nunique() >= MANY_VALUES]
    varied = [one for one in varied if not np.isinf(one).any()]
    means = [mean for one in varied if abs(mean := one.mean()) > 1e-6 * one.std()]
    if not kept or not means:
        return
    matches = np.isclose(np.array(means)[:, None], np.concatenate(kept), rtol=1e-10, atol=0)
    if matches.any(axis=1).sum() >= min(len(means), 2):
        yield Finding(
            Code.SEEN_ROWS,
            f"{quoted(name)} was fitted on the very rows of {source}: it holds the exact means of "
            "their columns. So its scores on them are too good.",
            remedy="Test it on rows that it has never seen.",
            models=[name],
        )


def _means_in(attributes: Mapping[str, Any]) -> Iterator[Floats]:
    for key in ("mean_", "statistics_", "_fit_X"):
        value = attributes.get(key)
        is_of_means = key != "statistics_" or attributes.get("strategy") == "mean"
        if isinstance(value, np.ndarray) and value.dtype.kind == "f" and is_of_means:
            yield value.mean(axis=0) if key == "_fit_X" else value.ravel()


def _about(share: float) -> str:
    return f"about {round(share, 1) or share:.0%}"


def share_seen(model: str, known: Provenance, builder: DatasetBuilder) -> float | None:
    """None unless the sketch shows training rows in the last table."""
    try:
        names = columns_for(known.columns, builder.table, model)
    except InputError:
        return None
    return known.seen_share([builder.raw_parts(name)[-1] for name in names])


def _sketched_groups(model: str, known: Provenance, builder: DatasetBuilder) -> Iterator[Finding]:
    for name in (name for name in known.groups if name in builder.tables[-1].names):
        share = known.seen_share_of_groups(name, builder.raw_parts(name)[-1])
        if share is not None:
            yield seen_groups(model, name, share)


def seen_groups(model: str, column: str, share: float) -> Finding:
    return Finding(
        Code.POSSIBLE_GROUP,
        f"{quoted(model)} was trained on {_about(share)} of these values of {quoted(column)}. For "
        "new ones, its scores are too good.",
        remedy="Test it on groups that it has never seen.",
        column=column,
        models=[model],
    )


def _seen_times(model: str, known: Provenance, builder: DatasetBuilder) -> Iterator[Finding]:
    for name, last in known.latest.items():
        if name not in builder.tables[-1].names:
            continue
        time = builder.moments(name)
        if isinstance(last, str) != (time.levels.dtype.kind == "U"):
            continue
        share = np.mean(time.codes[builder.rows_of_last_table] < np.sum(time.levels <= last))
        if share > 0:
            yield Finding(
                Code.POSSIBLE_TIME,
                f"{quoted(model)} was trained up to {last} in {quoted(name)}, and {share:.0%} of "
                "the tested rows are no later. For later rows, its scores are too good.",
                remedy="Test it on later rows.",
                column=name,
                models=[model],
            )
