"""Where the preparation of a column has changed, the old model is tested on the wrong scale."""

import joblib
import pytest
from harness import report, values
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

RULE = "--require 'new.mae <= 1.2 * old.mae'"


def train(name, frame):
    joblib.dump(make_pipeline(StandardScaler(), Ridge()).fit(frame[["a", "b"]], frame.y), name)


@pytest.mark.parametrize("change", ["another origin", "drift"])
def test_a_shift_that_only_the_old_model_did_not_learn(change):
    frame = values(400, 1)
    train("new.joblib", frame)
    # Under drift, the target moves with the column.
    train("old.joblib", frame.assign(a=frame.a + 2, y=frame.y + 4 * (change == "drift")))
    values(400)
    line = "compare data.csv old=old.joblib new=new.joblib --target y"
    gate = report(f"{line} {RULE}", code=int(change != "drift"))["gates"][0]
    assert gate.get("blocked_by") == (None if change == "drift" else ["broken-baseline"])
    report(f"{line} {RULE} --require 'new.mae <= 1'")
