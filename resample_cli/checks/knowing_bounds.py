"""Prediction intervals that were made with the help of the truth."""

import numpy as np

from resample_cli.checks.copied_predictions import decimals_of_most
from resample_cli.records import Floats, Outcomes

# It takes so many different targets. Only so many rows are examined.
MANY_VALUES, MOST_ROWS = 20, 20_000
# From this share of the rows, limits that equal the truth raise the coverage.
STRETCHED = 0.05
# The upper quartile of |error| ÷ width is under this many times the lower, in so many rows.
# With normal errors it is 3.6 times, and with even ones 3 times, however apt the widths are.
STEADY, STEADY_ROWS = 1.8, 100


def why_bounds_know_the_truth(outcomes: Outcomes) -> str | None:
    """The end of a sentence on the model."""
    bounds, truth, predicted = outcomes.bounds, outcomes.truth, outcomes.predicted
    if bounds is None:
        return None
    if _are_centred(bounds, truth, predicted):
        return "has intervals that are centred on the truth"
    if _are_stretched(bounds, truth):
        return "has many intervals that end exactly at the truth"
    if _follow_the_errors(bounds[:, 1] - bounds[:, 0], outcomes.errors):
        return "has intervals whose widths follow each row's own error"
    return None


def _are_centred(bounds: Floats, truth: Floats, predicted: Floats) -> bool:
    """Whether the intervals' middles are far nearer to the truth than the predictions are."""
    of_middles, of_points = np.median(np.abs(truth - [bounds.mean(axis=1), predicted]), axis=1)
    is_varied = len(np.unique(truth[:MOST_ROWS])) >= MANY_VALUES
    # Or they reach further to one side, by a fixed amount or a fixed factor.
    lows, truth = bounds[truth != 0, 0], truth[truth != 0]
    is_fixed = is_varied and min(np.ptp(lows - truth), np.ptp(lows / truth)) < 1e-6
    return bool((is_varied and of_middles < of_points / 50) or (is_fixed and lows.any()))


def _are_stretched(bounds: Floats, truth: Floats) -> bool:
    """Limits that are counts, or earlier values, meet the truth at times, but are all as round."""
    is_met = bounds == truth[:, None]
    are_many = len(np.unique(truth[is_met.any(axis=1)])) >= MANY_VALUES
    if not are_many or is_met.any(axis=1).mean() < STRETCHED:
        return False
    others = bounds[~is_met][:MOST_ROWS]
    return bool(decimals_of_most(others) > decimals_of_most(truth) + 1)


def _follow_the_errors(widths: Floats, errors: Floats) -> bool:
    """A model may know how large its errors tend to be, but not which happen to be small."""
    is_usable = (widths > 0) & (errors > 0) & np.isfinite(widths)
    if is_usable.sum() < STEADY_ROWS:
        return False
    widths, errors = widths[is_usable][:MOST_ROWS], errors[is_usable][:MOST_ROWS]
    quartiles = np.quantile(np.log([errors, errors / widths]), [0.25, 0.75], axis=1)
    of_errors, of_ratios = quartiles[1] - quartiles[0]
    return bool(of_ratios < min(np.log(STEADY), of_errors / 2))
