"""The metrics whose unit is a query, for a table with a row for each document."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from resample_cli.errors import InputError
from resample_cli.metrics import sizes
from resample_cli.metrics.metric import Metric, Unit
from resample_cli.metrics.retrieval import Rankings
from resample_cli.metrics.scorers import Scorer, UnitScorer
from resample_cli.records import Dataset, Floats, Outcomes, Target, digest
from resample_cli.text.phrases import listing, quoted

# Gives each query's score.
Formula = Callable[[Rankings], Floats]

DEFAULT_NAMES = ["ndcg(k=10)", "map", "mrr"]


def mean_of_queries(base: Callable[[Outcomes], Scorer]) -> Metric:
    """Their scores can vary far less than 0 and 1 do, so only their variance sets the size."""
    return Metric("", base, None, trials=lambda _: math.inf, informative=sizes.everything)


def query_metric(formula: Formula, dataset: Dataset, name: str, where: str) -> Metric:
    group, target = dataset.group, dataset.target
    if group is None:
        raise InputError(
            f"{name} is computed for each query, and no column names the queries.",
            "Add --group COL. For the best share of all rows, use precision(top=0.1).",
            where,
        )
    unit = Unit("query", group.codes, is_whole=True)
    is_graded = target.classes is not None and target.positive is None
    if is_graded and target.classes is not None and target.classes.levels.dtype.kind not in "iuf":
        raise InputError(
            f"{name} needs grades of relevance, but {quoted(target.name)} holds "
            f"{listing(map(quoted, target.class_names), 4)}.",
            "Write them as numbers, or name the relevant one with --positive.",
            where,
        )
    metric = mean_of_queries(partial(_scorer, formula, unit))
    if target.classes is not None:
        metric = replace(
            metric, reads="probabilities" if is_graded else "ranking", needs_positive=not is_graded
        )
    return replace(metric, task=target.task, unit=unit, pooled=True, key=digest([group.codes]))


def grades_of(target: Target, truth: Floats) -> Floats:
    """The relevance of rows with these targets."""
    is_binary = target.positive is not None
    return np.asarray(truth == target.positive if is_binary else target.decode(truth), float)


def scores_to_rank(outcomes: Outcomes) -> Floats:
    """What the rows are ranked by. Of several classes, that is the expected grade."""
    target = outcomes.target
    if target.classes is None:
        return outcomes.predicted
    if target.positive is not None:
        return outcomes.ranking(target.positive)
    assert outcomes.probabilities is not None
    # A matrix product could round equal rows differently, and so break their tie.
    return np.asarray((outcomes.probabilities * target.classes.levels).sum(axis=1))


def _scorer(formula: Formula, unit: Unit, outcomes: Outcomes) -> UnitScorer:
    """A bootstrap's draw may hold a query twice. It is then ranked once, and counts twice."""
    assert outcomes.rows is not None
    rows, lines, copies = np.unique(outcomes.rows, return_index=True, return_inverse=True)
    _, firsts, queries = np.unique(unit.codes[rows], return_index=True, return_inverse=True)
    grades, units = grades_of(outcomes.target, outcomes.truth[lines]), queries[copies]

    def by_line(scores: Floats) -> Floats:
        return formula(Rankings.by_score(queries, grades, scores))[units]

    shares = (firsts[units] == copies).astype(float)
    values = by_line(scores_to_rank(outcomes)[lines])
    return UnitScorer(units, values, shares, lambda: by_line(np.zeros(len(rows))))
