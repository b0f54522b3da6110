"""On many rows, the variance at an operating point comes from the slope of the curve."""

import numpy as np
import pandas as pd
import pytest
from harness import metric, report
from scipy import stats

from resample_cli.inference.estimands import draws

ROWS = 40_000


def scored(seed, rows=ROWS):
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < 0.3).astype(int)
    return y, 1.5 * y + rng.normal(size=rows)


def half_width(name, y, scores, flags=""):
    frame = pd.DataFrame({"y": y, "p": stats.norm.cdf(scores - 1), "w": 1 + np.arange(len(y)) % 3})
    frame.to_csv("scored.csv", index=False)
    found = metric(report(f"score scored.csv --target y --proba p --metric '{name}' {flags}"), name)
    return (found["high"] - found["low"]) / 2


@pytest.fixture
def no_draws(monkeypatch):
    monkeypatch.delattr(draws, "bootstrap")


def test_recall_at_a_false_positive_rate_has_the_binormal_variance(no_draws):
    """Pepe (2003), result 5.1: R(1 − R)/n₁ + slope² × t(1 − t)/n₀."""
    y, scores = scored(0)
    cut = stats.norm.isf(0.01)
    recall, slope = stats.norm.sf(cut - 1.5), stats.norm.pdf(cut - 1.5) / stats.norm.pdf(cut)
    variance = recall * (1 - recall) / y.sum() + slope**2 * 0.01 * 0.99 / (1 - y).sum()
    expected = 1.96 * variance**0.5
    assert half_width("recall(fpr=0.01)", y, scores) == pytest.approx(expected, rel=0.12)


def by_hand(name, y, scores, weights):
    order = np.argsort(-scores)
    hits, flagged = np.cumsum((y * weights)[order]), np.cumsum(weights[order])
    recall, precision = hits / hits[-1], hits / flagged
    top = np.searchsorted(flagged, 0.2 * flagged[-1])
    return {
        "precision(recall=0.8)": precision[recall >= 0.8].max(),
        "recall(precision=0.7)": recall[precision >= 0.7].max(),
        "precision(top=0.2)": precision[top],
        "lift(top=0.2)": recall[top] / 0.2,
    }[name]


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("precision(recall=0.8)", ""),
        ("recall(precision=0.7)", "--weight w"),
        ("precision(top=0.2)", "--weight w"),
        ("lift(top=0.2)", ""),
    ],
)
def test_the_width_is_that_of_fresh_samples(name, flags, no_draws):
    weights = 1 + np.arange(ROWS) % 3 if flags else np.ones(ROWS)
    spread = np.std([by_hand(name, *scored(seed), weights) for seed in range(1, 201)])
    assert half_width(name, *scored(0), flags) == pytest.approx(1.96 * spread, rel=0.2)


def test_scores_with_large_ties_are_still_drawn(monkeypatch):
    y, scores = scored(0, 21_000)
    drawn, real = [], draws.bootstrap
    monkeypatch.setattr(draws, "bootstrap", lambda *given: drawn.append(1) or real(*given))
    half_width("recall(fpr=0.1)", y, scores.round(1))
    assert drawn
