"""Why a score, or its interval, has no value."""

import math

import numpy as np

from resample_cli.inference.estimands.design import Design
from resample_cli.inference.estimands.estimand import Evaluation
from resample_cli.metrics import Metric
from resample_cli.records import Outcomes
from resample_cli.report import Score
from resample_cli.text.phrases import counted, listing, quoted

NAMED_ROWS = 4


def why_missing(evaluation: Evaluation, score: Score) -> str | None:
    """Why a score has no estimate or no interval. None if it has both."""
    if score.estimate is None:
        return why_undefined(evaluation)
    if score.low is not None and score.high is not None:
        return None
    count, noun = evaluation.held_out.scarcest_units
    if count < 2:
        return f"it rests on one {noun.removesuffix('s')}, which shows no variation"
    return f"its {count:,} {noun} are too few for an interval by this method"


def why_undefined(evaluation: Evaluation) -> str:
    """Why a score has no value, in words."""
    metric, design = evaluation.metric, evaluation.design
    if len(evaluation.held_out.predictions.rows) == 0:
        return "no such row was tested"
    weights = (part.outcomes.weights for part in evaluation.held_out.splits if len(part.rows))
    if design.dataset.target.is_weighted and any(w is not None and not w.any() for w in weights):
        return "all the rows of a split have the weight zero"
    if metric.spoilers is not None:
        (spoil, fault), predictions = metric.spoilers, evaluation.held_out.predictions
        rows = np.unique(predictions.rows[spoil(predictions.outcomes)]).tolist()
        if rows:
            places = "; ".join(map(design.locate, rows[:NAMED_ROWS])) if design.locate else ""
            more = "; and others" if len(rows) > NAMED_ROWS else ""
            return f"{fault} in {counted(len(rows), 'row')}" + (places and f" ({places}{more})")
    if metric.reads == "ranking" and evaluation.held_out.whole is None:
        return ranking_obstacle(design, metric) or metric.undefined_when
    total = design.plan.repeat_count if evaluation.pooled else len(design.plan.splits)
    count = len(evaluation.undefined_splits)
    where = f" in {count} of {total} {'repeats' if evaluation.pooled else 'splits'}"
    return metric.undefined_when + where if 0 < count < total else metric.undefined_when


def ranking_obstacle(design: Design, metric: Metric) -> str | None:
    """Which class keeps a ranking metric from being computed. It is known before any fit."""
    target, plan = design.dataset.target, design.plan
    if metric.reads != "ranking" or metric.pooled or plan.kind == "bootstrap":
        return None
    untested, _ = class_gaps(design)
    for label, splits in sorted(untested.items()):
        truth = target.values[plan.splits[splits[0]].test]
        if math.isnan(metric.base(_blank(design, truth)).value):
            problem = f"the class {quoted(target.class_names[label])} is missing from the test rows"
            if len(plan.splits) == 1:
                return problem
            numbers = listing(splits, 6)
            return f"{problem} of {counted(len(splits), 'fold')} ({numbers}); use fewer folds"
    return None


def _blank(design: Design, truth: np.ndarray) -> Outcomes:
    target = design.dataset.target
    return Outcomes(target, truth, truth, np.zeros((len(truth), len(target.class_names))))


def class_gaps(design: Design) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
    """For each class, the splits whose test rows lack it, and those whose training rows do."""
    target, plan = design.dataset.target, design.plan
    count = len(target.class_names)
    totals = np.bincount(target.values, minlength=count)
    untested: dict[int, list[int]] = {}
    untrained: dict[int, list[int]] = {}
    for number, split in enumerate(plan.splits):
        tested = np.bincount(target.values[split.test], minlength=count)
        trained = totals - tested
        if split.train_size + len(split.test) != totals.sum():
            trained = np.bincount(target.values[split.train()], minlength=count)
        if plan.kind != "leave-one-out":
            for label in np.flatnonzero(tested == 0).tolist():
                untested.setdefault(label, []).append(number)
        if split.train_size:
            for label in np.flatnonzero(trained == 0).tolist():
                untrained.setdefault(label, []).append(number)
    return untested, untrained
