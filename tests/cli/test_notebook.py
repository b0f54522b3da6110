"""From Python: the predictions, the pictures, and a callable as a metric."""

import pickle

import pandas as pd
import pytest
from harness import classes, values
from sklearn.metrics import mean_absolute_error

import resample_cli

SEARCH = {"target": "y", "models": {"m": {"estimator": "Ridge", "search": {"alpha": [1, 9999]}}}}


def test_the_predictions_are_those_of_the_file():
    found = resample_cli.cv(classes(), "GaussianNB", target="y", repeats=1, predictions="p.csv")
    saved = pd.read_csv("p.csv").fillna({"about": ""})
    pd.testing.assert_frame_equal(found.predictions, saved, check_dtype=False)
    unasked = resample_cli.cv(classes(labels=("=1", "NA")).fillna("NA"), "GaussianNB", target="y")
    assert {*pickle.loads(pickle.dumps(unasked)).predictions["truth"]} == {"=1", "NA"}
    assert resample_cli.Report.model_validate_json(found.to_json()).predictions is None


def test_a_notebook_gets_every_picture():
    found = resample_cli.holdout(classes(), "GaussianNB", target="y")
    assert found._repr_html_().count("<img") == len(found.to_figures()) > 3


def test_a_callable_is_a_metric_in_a_keyword_a_spec_and_a_rule():
    frame, keys = values(), {"function": mean_absolute_error, "direction": "lower", "name": "own"}
    plain = (
        resample_cli.cv(frame, "Ridge", target="y", metrics="mae").models["Ridge"].metrics["mae"]
    )
    runs = [
        ("Ridge", {"metrics": (mean_absolute_error, "lower"), "target": "y"}),
        ("Ridge", {"metrics": [keys], "require": "own <= 5", "target": "y"}),
        ({"target": "y", "metrics": [keys], "models": {"Ridge": "Ridge"}}, {}),
    ]
    for spec, options in runs:
        found = resample_cli.cv(frame, spec, repeats=len(plain.scores) // 5, **options)
        (score,) = found.models["Ridge"].metrics.values()
        assert score.scores == pytest.approx(plain.scores)
        assert found.exit_code == 0 and "Methods" in found.to_html()


def test_a_callable_needs_a_direction_and_a_name_of_its_own():
    with pytest.raises(resample_cli.InputError, match="needs a direction"):
        resample_cli.cv(values(), "Ridge", target="y", metrics=mean_absolute_error)
    both = [(lambda y, p: 1.0, "lower"), (lambda y, p: 2.0, "lower")]
    with pytest.raises(resample_cli.InputError, match="both called 'lambda'"):
        resample_cli.cv(values(), "Ridge", target="y", metrics=both)


def test_the_cache_does_not_serve_a_choice_that_another_callable_made():
    def chosen(sign):
        metric = (lambda y, p: sign * abs(y - p).mean(), "lower")
        found = resample_cli.nested(values(), SEARCH, metrics=metric, repeats=1, cache="cache")
        return found.models["m"].selections[0]

    assert (chosen(1), chosen(-1)) == ({"alpha": 1}, {"alpha": 9999})
