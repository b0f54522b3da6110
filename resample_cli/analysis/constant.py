"""Whether a model does better than a guess that ignores the features."""

import numpy as np

from resample_cli.analysis.sample import Context, Sample
from resample_cli.analysis.series import Scored
from resample_cli.analysis.tests import Pair, default_test, run_test
from resample_cli.errors import quoted
from resample_cli.figures import decimals_of, figure
from resample_cli.metrics import METRICS, Metric
from resample_cli.records import Outcomes, Predictions, Split
from resample_cli.report import Notice


def _guess(context: Context, split: Split, metric: Metric) -> Outcomes:
    target, count = context.dataset.outcome, len(split.test)
    truth = target.values[split.test]
    # Predictions made elsewhere come without their training rows.
    known = target.values[split.train()] if split.train_size else truth
    if target.classes is None:
        centre = known.mean() if metric.squares else np.median(known)
        return Outcomes(target, truth, np.full(count, centre))
    prior = np.bincount(known, minlength=len(target.class_names)) / len(known)
    probabilities = np.tile(prior, (count, 1))
    margins = np.zeros(count if len(prior) == 2 else probabilities.shape)
    return Outcomes(target, truth, np.full(count, prior.argmax()), probabilities, margins)


def constant_notices(name: str, sample: Sample, metric: Metric) -> list[Notice]:
    context = sample.context
    # A constant can be perfect, or undefined, on a one-sided or unknown metric.
    if metric.needs_positive or metric.scale == "free":
        metric = METRICS["mse" if context.dataset.outcome.classes is None else "balanced_accuracy"]
    splits = context.plan.splits
    guesses = Predictions.of_splits([_guess(context, split, metric) for split in splits], splits)
    pair = Pair(Scored(metric, sample), Scored(metric, Sample(guesses, context)))
    # The guess was not made on the halves that a conservative Z would need.
    finding = run_test("corrected-t" if sample.halves else default_test(context, metric), pair)
    ahead = metric.sign * finding.difference > 0
    if np.isnan(finding.difference) or (ahead and not finding.p >= 1 - context.level):
        return []
    own, guessed = pair.first.shown.estimate, pair.second.shown.estimate
    decimals = decimals_of(max(abs(own), abs(guessed)))
    message = (
        f"The best model, {quoted(name)}, does not clearly beat a constant guess: {metric.name} "
        f"{figure(own, decimals)} against {figure(guessed, decimals)}. The features may say "
        "little about the target, or the rows are too few to show it."
    )
    return [Notice(code="no-better-than-constant", message=message)]
