"""The rules that give an estimand its variance, for the default interval and the default test.

A table is read from top to bottom, and each rule that applies changes the result so far. The
symbols are those of components.py. Constants without a source are from the coverage study.
"""

import math
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from resample_cli.inference.components import CREDITED_SPLITS, Components
from resample_cli.inference.textbook import corrected_variance

# Folds differ by more than their rows explain if chance would do that in under this share of runs.
SURPRISING = 0.05
# A difference varies more than with the models held fixed, since each row trains them too.
ROW_VARIANCE_FLOOR = 1.3
# The shares of v_row that are refitting noise, between which two models go from unlike to similar.
# It is about 0.4 for shallow trees on different features, and 0.8 for a booster under two seeds.
UNLIKE, SIMILAR = 0.45, 0.65
# What the folds of similar models may vary beyond their rows, as a share, without being unstable.
LEEWAY = 0.2
# How much a threshold that misses the count of positives adds to the variance of a difference.
MISCOUNT_COST = 8
# With B blocks of time, drift counts 1 + DRIFT/B times, on at least so many degrees of freedom.
DRIFT, DRIFT_DF = 10, 9
NEXT_STRETCH, LONG_TAIL = "next-stretch", "long-tail"

# The report's words for where a variance came from, unless that is one of the INTERVALS.
ORIGINS = {
    "out-of-bag": "corrected t of the out-of-bag scores",
    "delta": "delta-method variance",
    "bootstrap": "bootstrap variance",
    "bbc": "bootstrap variance of the search's winners",
    NEXT_STRETCH: "a prediction for the next stretch of time",
}


class Spread(NamedTuple):
    variance: float = math.nan
    df: float = math.inf
    # Where the variance came from. It starts the name of the interval's method.
    origin: str = ""
    # The names of the rules that changed the variance or the degrees of freedom.
    rules: tuple[str, ...] = ()


class VarianceRule(NamedTuple):
    name: str
    applies: Callable[[Components], bool]
    formula: Callable[[Components, Spread], Spread]
    # For the manual: when it applies, and what it gives.
    when: str
    gives: str
    source: str = ""
    # The cell of the coverage study that needs it, and the interval there. A test asks for one.
    cell: str = ""
    # Whether it ends the table, but for the rules that always follow.
    is_last: bool = False
    always_follows: bool = False


def spread_by(
    table: Sequence[VarianceRule], c: Components, without: Collection[str] = ()
) -> Spread:
    spread, has_ended = Spread(), False
    for rule in table:
        if rule.name in without or (has_ended and not rule.always_follows) or not rule.applies(c):
            continue
        changed = rule.formula(c, spread)
        rules = spread.rules if changed[:2] == spread[:2] else (*spread.rules, rule.name)
        spread, has_ended = changed._replace(rules=rules), has_ended or rule.is_last
    return spread


def _of_next_stretch(c: Components, _: Spread) -> Spread:
    """The noise of the tested rows and of the next stretch's, and the drift between stretches.

    Drift is what the blocks vary beyond their rows. It counts more than once, since few blocks
    show it badly and a series can wander further than it has. The last block is the nearest to
    the next stretch, so its own distance counts too.
    """
    blocks, variance = len(c.deviations), (1 + c.windows) * c.row_variance
    if blocks < 2:
        return Spread(variance, c.df, NEXT_STRETCH)
    squares, of_rows = np.square(c.deviations), blocks * c.row_variance
    drift = max(squares.sum() / (blocks - 1) - of_rows, 0.0)
    variance += (1 + DRIFT / blocks) * drift + max(squares[-1] - of_rows, 0.0)
    return Spread(float(variance), min(max(blocks - 1, DRIFT_DF), c.periods - 1), NEXT_STRETCH)


def _by_trials(c: Components, _: Spread) -> Spread:
    """No variance, so that Wilson's limits for the number of trials stand alone."""
    return Spread(0.0, math.inf, "wilson")


def _by_rows(c: Components, _: Spread) -> Spread:
    return Spread(c.row_variance, c.df, "delta")


def _by_delong(c: Components, _: Spread) -> Spread:
    return Spread(c.delong_variance, math.inf, "delong")


def _by_influence_or_bootstrap(c: Components, _: Spread) -> Spread:
    if c.needs_bootstrap:
        return Spread(c.bootstrap_variance, math.inf, "bootstrap")
    return Spread(c.row_variance, math.inf, "delta" if c.has_influence else "bootstrap")


def _by_paired_draws(c: Components, _: Spread) -> Spread:
    return Spread(c.bootstrap_variance, c.df, "bootstrap")


def _corrected_t(c: Components, _: Spread) -> Spread:
    """s²(1/J + overlap), on J − 1 degrees of freedom. J counts only the credited splits."""
    variance = corrected_variance(c.split_variance, c.credited, c.overlap)
    return Spread(variance, c.credited - 1, "out-of-bag" if c.is_bootstrap else "nadeau-bengio")


def _of_average_model(c: Components, _: Spread) -> Spread:
    """v_mean + s²/J. No one fitted model is the subject, so its own noise averages out."""
    variance = c.averaged_variance + corrected_variance(c.split_variance, c.credited, 0)
    return Spread(variance, c.credited - 1, "delta")


def _of_choice(c: Components, so_far: Spread) -> Spread:
    """The variance over the draws. They cannot see that sites differ, so those keep their own."""
    if not c.has_given_folds:
        return Spread(c.draw_variance, c.row_count - 1, "bbc")
    return Spread(float(np.fmax(c.draw_variance, so_far.variance)), so_far.df, "bbc")


def _rows_explain(c: Components) -> float:
    """K·v_row, the variance between folds that their rows alone would cause."""
    return c.folds * c.independent_variance


def folds_differ(c: Components) -> bool:
    """Whether a χ² test finds s² above K·v_row, as for sites or an unstable model."""
    df = c.splits - 1
    return (
        df > 0 and c.split_variance > _rows_explain(c) * float(special.chdtri(df, SURPRISING)) / df
    )


def _has_few_like_folds(c: Components) -> bool:
    is_few = c.has_independent_folds and 1 < c.splits < CREDITED_SPLITS
    return is_few and _rows_explain(c) > 0 and not folds_differ(c)


def _rows_for_folds(c: Components, _: Spread) -> Spread:
    """K·v_row(1/25 + overlap). The rows show s² better than a few folds do."""
    variance = corrected_variance(_rows_explain(c), CREDITED_SPLITS, c.overlap)
    return Spread(variance, min(CREDITED_SPLITS, c.row_count) - 1, "delta")


def _at_least_rows(c: Components, so_far: Spread) -> Spread:
    """At least v_row. Stratified or repeated folds can agree more closely than fresh rows would."""
    return (
        Spread(c.row_variance, so_far.df, "delta") if c.row_variance > so_far.variance else so_far
    )


def _refitting_noise(c: Components) -> float:
    """v_row − v_mean, the part of v_row that a mean over many fits lacks."""
    return c.independent_variance - c.averaged_variance


def _less_refitting_noise(c: Components, so_far: Spread) -> Spread:
    return so_far._replace(variance=max(so_far.variance - _refitting_noise(c), c.averaged_variance))


def _at_most_cluster_df(c: Components, so_far: Spread) -> Spread:
    return so_far._replace(df=min(c.df, so_far.df))


def _with_groups_too(c: Components, so_far: Spread) -> Spread:
    """Periods share their shocks, and each series has a level of its own, so the two add up."""
    return so_far._replace(variance=so_far.variance + c.series_variance)


def _difference_at_least_rows(c: Components, so_far: Spread) -> Spread:
    """At least 1.3·v_row. One row has no F1, so leave-one-out may have only this."""
    floor = ROW_VARIANCE_FLOOR * c.row_variance
    if math.isnan(so_far.variance):
        return so_far._replace(variance=floor, df=c.df)
    return Spread(floor, so_far.df, "delta") if floor > so_far.variance else so_far


def _for_refitting(c: Components, so_far: Spread) -> Spread:
    """Add what the models' true scores vary from fit to fit, and take off similar models' noise.

    The model that is shipped is one more such fit. Folds that vary beyond their rows show how
    unstable it is, and small folds less surely, so that counts in full only for K ≤ 5. Two similar
    models disagree mostly by chance, on other rows in each repeat, and the mean over the repeats
    has little of that noise.
    """
    noise = _refitting_noise(c)
    share = noise / c.independent_variance if c.independent_variance > 0 else 0.0
    likeness = min(max((share - UNLIKE) / (SIMILAR - UNLIKE), 0.0), 1.0)
    instability = max(c.split_variance - (1 + LEEWAY * likeness) * _rows_explain(c), 0.0)
    change = min(4 * c.overlap, 1.0) * instability - likeness * noise + _for_miscount(c)
    origin = "delta" if abs(change) > 1e-9 * so_far.variance else so_far.origin
    return Spread(so_far.variance + change, so_far.df, origin)


def _for_miscount(c: Components) -> float:
    """8b² times the part of v_row that every repeat shares.

    A model that flags too few rows gains F1 with each row more that it flags. How many it flags
    depends on its sample, which all the folds share, so they cannot show that.
    """
    repeats, shared = c.splits / c.folds, c.averaged_variance
    if repeats > 1:
        shared = max((repeats * shared - c.independent_variance) / (repeats - 1), 0.0)
    return MISCOUNT_COST * c.miscount**2 * shared


def _with_room(c: Components, so_far: Spread) -> Spread:
    """Either model may be the one with the large error, so both limits move."""
    room = max(tail.room_of_difference for tail in c.tails)
    return so_far._replace(variance=so_far.variance * (1 + room) ** 2)


def _is_known_by_rows(c: Components) -> bool:
    return c.is_mean_loss if c.is_one_test_set else c.splits_say_nothing and not c.is_chosen


def _has_rows_of_folds(c: Components) -> bool:
    return c.has_independent_folds and math.isfinite(c.row_variance)


def _is_of_average(c: Components) -> bool:
    return c.has_independent_folds and c.is_of_average_model


# fmt: off
_IN_TIME = VarianceRule(
    NEXT_STRETCH, lambda c: c.is_of_next_stretch, _of_next_stretch, "Time order",
    "(1 + W)·v_row + (1 + 10/B)·(Σd²/(B − 1) − B·v_row)₊ + (d² of the last block − B·v_row)₊, "
    "on min(max(B − 1, 9), T − 1) df", is_last=True,
    cell="holdout; births, 1000 rows; linear: mae")
_OVER_SPLITS = (
    VarianceRule("corrected-t", lambda c: True, _corrected_t, "Several splits",
                 "s²(1/J + n_test/n_train), on J − 1 df. For bootstrap draws, the ratio is 0.582",
                 "Nadeau and Bengio 2003",
                 cell="cv; curved, 200 rows; tree: accuracy"),
    VarianceRule("average-model", _is_of_average, _of_average_model,
                 "A curve's smaller sizes and its gain, on shuffled folds", "v_mean + s²/J",
                 cell="curve --sizes 0.25,1; balanced, 300 rows; linear: gain in roc_auc"),
    VarianceRule("choice", lambda c: c.is_chosen, _of_choice, "`--method bbc`",
                 "The variance over its draws; with a fold column, at least the corrected t's",
                 "Tsamardinos et al. 2018",
                 cell="nested --method bbc; pensions, 400 rows; tuned tree: accuracy"),
)
_FEW_UNITS = VarianceRule(
    "few-units", lambda c: c.is_clustered or c.has_weights, _at_most_cluster_df,
    "Groups, batch means or weights", "At most Gₑ − 1 df", "Kish 1965", always_follows=True,
    cell="cv; hotel, 4000 rows; linear: r2")

_TWO_WAY = VarianceRule(
    "two-way", lambda c: c.series_variance > 0, _with_groups_too, "Both groups and time",
    "Plus v_series", "Cameron et al. 2011", always_follows=True,
    cell="backtest --folds 1; employment, 25 rows; : mase")

OF_A_SCORE = (
    _IN_TIME,
    VarianceRule("trials", lambda c: c.is_one_test_set and c.counts_trials, _by_trials,
                 "A rate or F1 of independent rows, on one test set",
                 "None: the trials are counted", is_last=True,
                 cell="score; four, 100 rows; linear: accuracy"),
    VarianceRule("rows-alone", _is_known_by_rows, _by_rows,
                 "A mean over rows on one test set; leave-one-out of rows; a subgroup that is one "
                 "group; calibration that is corrected for optimism",
                 "v_row, on n − 1 df", "the delta method", is_last=True,
                 cell="holdout; skewed, 120 rows; linear: mae"),
    VarianceRule("auc", lambda c: c.is_one_test_set and c.is_plain_auc, _by_delong,
                 "AUC on one test set", "DeLong's variance; with groups, Obuchowski's",
                 "DeLong et al. 1988; Obuchowski 1997", is_last=True,
                 cell="score; churn, 400 rows; linear: roc_auc"),
    VarianceRule("one-test-set", lambda c: c.is_one_test_set, _by_influence_or_bootstrap,
                 "Any other score on one test set",
                 "That of 2,000 bootstrap draws; v_row for rates, calibration or over 3,000 rows",
                 "Efron 1979", is_last=True,
                 cell="holdout; skewed, 120 rows; linear: median_ae"),
    *_OVER_SPLITS,
    VarianceRule("few-folds", _has_few_like_folds, _rows_for_folds,
                 "Under 25 shuffled folds, unless a χ² test at 5% finds s² above K·v_row",
                 "K·v_row(1/25 + n_test/n_train), on 24 df",
                 cell="nested; pensions, 400 rows; threshold: f1"),
    VarianceRule("row-floor", lambda c: not c.counts_trials, _at_least_rows,
                 "Any score whose trials are not counted", "At least v_row",
                 cell="cv; loans, 600 rows; linear: log_loss"),
    VarianceRule("bootstrap-noise",
                 lambda c: c.is_bootstrap and not c.is_clustered and _refitting_noise(c) > 0,
                 _less_refitting_noise, "A bootstrap of independent rows",
                 "Minus (v_row − v_mean), the noise of refitting, but at least v_mean",
                 cell="bootstrap; wavy, 100 rows; neighbours: mse"),
    _TWO_WAY,
    _FEW_UNITS,
)

# Few folds cannot show that a model is unstable, so the rows never stand for them here.
OF_A_DIFFERENCE = (
    _IN_TIME,
    VarianceRule("rows-alone", lambda c: c.is_one_test_set and c.is_mean_loss, _by_rows,
                 "A mean over rows on one test set", "v_row, on n − 1 df", "the delta method",
                 is_last=True,
                 cell="score; rival values, 100 rows; linear: difference in mse"),
    VarianceRule("one-test-set", lambda c: c.is_one_test_set, _by_paired_draws,
                 "Any other score on one test set",
                 "That of 2,000 paired draws; v_row over 3,000 rows", "Efron 1979", is_last=True,
                 cell="score; rival values, 200 rows; linear: difference in median_ae"),
    *_OVER_SPLITS,
    VarianceRule("row-floor", lambda c: not (_is_of_average(c) and _has_rows_of_folds(c)),
                 _difference_at_least_rows, "Several splits, except a curve's gain",
                 "At least 1.3·v_row",
                 cell="compare; rival values, 100 rows; 1 neighbour: difference in mae"),
    VarianceRule("refitting",
                 lambda c: _has_rows_of_folds(c) and c.splits >= CREDITED_SPLITS
                 and not c.is_of_average_model,
                 _for_refitting, "25 or more shuffled folds of independent rows",
                 "Plus min(4/(K − 1), 1)·(s² − (1 + 0.2w)·K·v_row)₊ − w·(v_row − v_mean) + "
                 "8b²·v_shared",
                 cell="equals; rival uneven, 1000 rows; linear: difference in f1"),
    _TWO_WAY,
    _FEW_UNITS,
    VarianceRule(LONG_TAIL, lambda c: True, _with_room, "A mean loss of values",
                 "Times (1 + x)², for the larger x of the two models", always_follows=True,
                 cell="pair --test-size 0.25; medical, 200 rows; linear: difference in rmse"),
)
# fmt: on
