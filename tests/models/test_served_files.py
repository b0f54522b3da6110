"""The files that a trained command names: which are looked into, and whether it reads them."""

import sys
from pathlib import Path

import joblib
import pytest
from harness import classes, report, write
from sklearn.linear_model import LogisticRegression

from resample_cli.access_times import shows_reads

pytestmark = pytest.mark.slow


def served(source):
    """The gate of a script that loads the pickle at this Python expression."""
    training = classes(300, labels=(0, 1))
    model = LogisticRegression().fit(training[["a", "b"]], training.y)
    model.notes_ = "trained on data of 2020"
    for name in ("candidate.joblib", "production.joblib"):
        joblib.dump(model, name)
    classes(300, seed=1, labels=(0, 1))
    write(
        "serve.py",
        f"""
        import sys, joblib, pandas as pd
        chances = joblib.load({source}).predict_proba(pd.read_csv(sys.argv[2])[["a", "b"]])
        pd.DataFrame({{"p_1": chances[:, 1]}}).to_csv(sys.argv[3], index=False)
        """,
    )
    command = f"{sys.executable} serve.py candidate.joblib {{test}} {{out}}"
    return f"holdout data.csv '{command}' --target y --require 'roc_auc >= 0.6'"


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("loaded"),)


def test_a_word_inside_a_pickle_names_no_other_pickle():
    line = served("sys.argv[1]")
    Path("data").mkdir()
    joblib.dump(Trap(), "data/other.joblib")
    report(line)
    assert not Path("loaded").exists()


def test_a_script_that_ignores_its_model_argument_does_not_pass():
    line = served("'production.joblib'")
    if not shows_reads(Path("candidate.joblib")):
        pytest.skip("This file system records no reads.")
    assert report(line, code=1)["gates"][0]["blocked_by"] == ["model-differs"]


def test_a_fallback_need_not_be_opened():
    report(served("sys.argv[1]").replace("{out}", "{out} --fallback production.joblib"))


def test_opening_another_argument_does_not_excuse_the_candidate():
    line = served("sys.argv[4]").replace("{out}", "{out} production.joblib")
    if not shows_reads(Path("candidate.joblib")):
        pytest.skip("This file system records no reads.")
    assert report(line, code=1)["gates"][0]["blocked_by"] == ["model-differs"]
