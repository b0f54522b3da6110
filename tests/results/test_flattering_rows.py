"""Files of predictions whose rows were chosen, or labelled, with the help of the model."""

import numpy as np
import pytest
from harness import report, table, warning
from scipy.special import expit

LINE = "score data.csv --target y --proba p"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("cut", [0.3, 0.5, 0.7, None])
def test_labels_that_the_model_wrote_at_any_threshold(rng, cut):
    p, is_guessed = expit(rng.normal(size=1_000)), rng.random(1_000) < 0.3
    y = rng.random(1_000) < p
    if cut:
        y = np.where(is_guessed, p > cut, y)
    table(y=y.astype(int), p=p, label_source=np.where(is_guessed, "model", "human"))
    assert ("hardly errs" in warning(report(LINE), "leakage")) == bool(cut)


@pytest.mark.parametrize("sureness", [0.6, 0.75, 0.9])
def test_rows_that_were_dropped_where_the_model_was_unsure(rng, sureness):
    p = expit(rng.normal(0, 1.5, 4_000))
    p = p[np.maximum(p, 1 - p) > sureness]
    table(y=(rng.random(len(p)) < p).astype(int), p=p)
    assert f"between {1 - sureness:.2f} and" in warning(report(LINE), "unequal-selection")


@pytest.mark.parametrize(("noise", "middle"), [("normal", 0), ("normal", 0.5), ("uniform", 0.5)])
def test_two_clusters_of_scores_are_no_cut(rng, noise, middle):
    spread = rng.normal(0, 0.5, 2_000) if noise == "normal" else rng.uniform(-1, 1, 2_000) ** 3
    p = expit(middle + rng.choice([-3, 3], 2_000) + spread)
    table(y=(rng.random(2_000) < p).astype(int), p=p)
    assert not warning(report(LINE), "unequal-selection")


@pytest.mark.parametrize("limits", ["stretched", "fair", "whole"])
def test_limits_that_were_stretched_to_the_truth(rng, limits):
    p = rng.uniform(50, 150, 2_000)
    y = (p + rng.normal(0, 3, 2_000)).round()
    low = {"stretched": np.minimum(p - 1, y), "fair": p - 1, "whole": (p - 1).round()}[limits]
    table(y=y, p=p, low=low, high=(p + 4).round(0 if limits == "whole" else 9))
    found = report("score data.csv --target y --pred p --low low --high high")
    assert ("end exactly at the truth" in warning(found, "leakage")) == (limits == "stretched")


@pytest.mark.parametrize("baseline", ["filled", "whole", "a vote of four"])
def test_a_baseline_whose_gaps_were_filled_with_a_half(rng, baseline):
    p = expit(rng.normal(0, 1.5, 1_000))
    filled = np.where(rng.random(1_000) < 0.4, 0.5, p)
    old = {"filled": filled, "whole": p**1.1, "a vote of four": (4 * p).round() / 4}[baseline]
    table(y=(rng.random(1_000) < p).astype(int), old=old, new=p)
    line = "score data.csv --target y --proba old --proba new"
    found = report(f"{line} --require 'new.roc_auc >= old.roc_auc - 0.02'", baseline == "filled")
    assert ("exactly 0.5" in warning(found, "broken-baseline")) == (baseline == "filled")


@pytest.mark.parametrize("source", ["error", "scale"])
def test_widths_that_know_each_error_and_not_just_its_scale(rng, source):
    p = rng.lognormal(5, 2, 1_000)
    error = rng.normal(0, p / 10)
    reach = np.abs(error) * rng.uniform(0.9, 1.6, 1_000) if source == "error" else p / 6
    table(y=p + error, p=p, low=p - reach, high=p + reach)
    found = report("score data.csv --target y --pred p --low low --high high")
    assert ("follow each row's own error" in warning(found, "leakage")) == (source == "error")
