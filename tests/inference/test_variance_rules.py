"""The tables of variance rules, on plain numbers, against the formulas of the manual."""

import math
from itertools import pairwise
from types import SimpleNamespace

import pytest

from resample_cli.inference.components import Components
from resample_cli.inference.tails import Tail
from resample_cli.inference.variance import OF_A_DIFFERENCE, OF_A_SCORE, spread_by

FLAGS = [name for name, kind in Components.__annotations__.items() if kind is bool]
# 5 folds × 5 repeats of 500 rows.
USUAL = dict.fromkeys(FLAGS, False) | {
    "split_variance": 10.0, "row_variance": 2.0, "independent_variance": 2.0,
    "averaged_variance": 1.5, "bootstrap_variance": 2.1, "delong_variance": 2.2,
    "draw_variance": 2.3, "splits": 25, "credited": 25, "folds": 5, "overlap": 0.25,
    "miscount": 0.0, "series_variance": 0.0,
    "row_count": 500, "df": 499, "has_influence": True, "tails": [Tail(), Tail()],
}  # fmt: skip
ONE_SET, FOLDS = {"is_one_test_set": True}, {"has_independent_folds": True}
FIVE = {"splits": 5, "credited": 5}
CORRECTED = 10 * (1 / 25 + 0.25)
STRETCH = {"is_of_next_stretch": True, "windows": 1.0, "periods": 500}
DRIFTING = 2 * 2 + 3 * (40 - 10) + (64 - 10)
SKEWED = Tail(rows=10_000, of_target=0.2, is_squared=True)

# The rule that each case is for, what differs from the usual, and the variance and df.
SCORES = [
    ("trials", ONE_SET | {"counts_trials": True}, 0, math.inf),
    ("rows-alone", ONE_SET | {"is_mean_loss": True}, 2, 499),
    ("auc", ONE_SET | {"is_plain_auc": True, "is_clustered": True, "df": 19}, 2.2, 19),
    ("one-test-set", ONE_SET | {"needs_bootstrap": True}, 2.1, math.inf),
    ("rows-alone", {"splits_say_nothing": True}, 2, 499),
    ("corrected-t", FOLDS, CORRECTED, 24),
    ("average-model", FOLDS | {"is_of_average_model": True, "split_variance": 25.0}, 2.5, 24),
    ("choice", {"is_chosen": True, "has_given_folds": True, "draw_variance": 5.0}, 5, 24),
    ("row-floor", {"is_chosen": True, "row_variance": 4.0}, 4, 499),
    ("two-way", {"series_variance": 0.7}, CORRECTED + 0.7, 24),
    ("few-folds", FOLDS | FIVE | {"split_variance": 3.0}, 5 * 2 * (1 / 25 + 0.25), 24),
    ("corrected-t", FOLDS | FIVE | {"split_variance": 40.0}, 40 * (1 / 5 + 0.25), 4),
    ("row-floor", {"split_variance": 1.0}, 2, 24),
    ("bootstrap-noise", {"is_bootstrap": True}, CORRECTED - 0.5, 24),
    ("few-units", {"is_clustered": True, "df": 7}, CORRECTED, 7),
    ("few-units", ONE_SET | {"has_weights": True, "df": 3}, 2, 3),
    ("next-stretch", STRETCH | {"deviations": [1.0, -1.0, 1.0, -1.0, 0.0]}, 2 * 2, 9),
    ("next-stretch", STRETCH | {"deviations": [-8.0, -4.0, 0.0, 4.0, 8.0]}, DRIFTING, 9),
]
DIFFERENCES = [
    ("next-stretch", STRETCH | {"deviations": [0.0] * 3, "periods": 3, "windows": 3.0}, 4 * 2, 2),
    ("rows-alone", ONE_SET | {"is_mean_loss": True}, 2, 499),
    ("one-test-set", ONE_SET, 2.1, 499),
    ("few-units", {"is_clustered": True, "df": 7}, CORRECTED, 7),
    ("long-tail", {"tails": [Tail(), SKEWED]}, CORRECTED * (1 + 0.2 * 70 / 1_000) ** 2, 24),
    ("corrected-t", {}, CORRECTED, 24),
    ("average-model", FOLDS | {"is_of_average_model": True}, 1.5 + 10 / 25, 24),
    ("choice", {"is_chosen": True, "draw_variance": 5.0}, 5, 499),
    ("row-floor", {"split_variance": math.nan, "folds": 500, "credited": 1}, 1.3 * 2, 499),
    ("two-way", ONE_SET | {"series_variance": 0.7}, 2.1 + 0.7, 499),
    ("row-floor", {"split_variance": 1.0}, 1.3 * 2, 24),
    ("refitting", FOLDS | {"split_variance": 14.0}, 14 * 0.29 + (14 - 10), 24),
    ("refitting", FOLDS | {"averaged_variance": 0.4}, CORRECTED - 1.6, 24),
    ("refitting", FOLDS | {"averaged_variance": 0.9}, CORRECTED - 1.1 / 2, 24),
    ("refitting", FOLDS | {"miscount": 0.5}, CORRECTED + 8 / 4 * (5 * 1.5 - 2) / 4, 24),
    ("long-tail", {"tails": [SKEWED._replace(is_squared=False)] * 2}, CORRECTED * 1.0056**2, 24),
]


@pytest.mark.parametrize(
    ("table", "rule", "changes", "variance", "df"),
    [(OF_A_SCORE, *case) for case in SCORES] + [(OF_A_DIFFERENCE, *case) for case in DIFFERENCES],
)
def test_each_rule_gives_its_formula(table, rule, changes, variance, df):
    spread = spread_by(table, SimpleNamespace(**USUAL | changes))
    assert (spread.variance, spread.df) == pytest.approx((variance, df))
    assert rule in spread.rules


def test_the_variance_of_a_difference_has_no_jump_as_two_models_grow_alike():
    def variance(averaged):
        changes = FOLDS | {"averaged_variance": averaged, "split_variance": 14.0}
        return spread_by(OF_A_DIFFERENCE, SimpleNamespace(**USUAL | changes)).variance

    variances = [variance(step / 500) for step in range(1_001)]
    assert max(abs(a - b) for a, b in pairwise(variances)) < 0.01 * max(variances)


def test_every_rule_has_a_case():
    assert {rule.name for rule in OF_A_SCORE} == {case[0] for case in SCORES}
    assert {rule.name for rule in OF_A_DIFFERENCE} == {case[0] for case in DIFFERENCES}
