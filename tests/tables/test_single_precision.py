"""A column of float32 gives the results of the same decimals in a CSV file."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from harness import report

from resample_cli.engine.fitting.predict import finish
from resample_cli.records import ClassTarget, Outcomes


def scores(name, flags):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"p": rng.choice([0.1, 0.3, 0.52, 0.7, 0.9], 400)})
    frame["y"] = (rng.random(400) < frame.p).astype(int)
    single = frame.astype({"p": "float32"})
    if name == "data.parquet":
        single.to_parquet(name)
    elif name == "data.dta":
        single.to_stata(name, write_index=False)
    else:
        (frame if name == "data.csv" else single.astype({"p": float})).to_csv(name, index=False)
    command, _, rest = flags.partition(" ")
    (model,) = report(f"{command} {name} {rest} --target y")["models"].values()
    parts = [model, *model.get("slices", {}).values()]
    return [score["estimate"] for part in parts for score in part["metrics"].values()]


@pytest.mark.parametrize("name", ["data.parquet", "data.dta", "widened.csv"])
@pytest.mark.parametrize(
    "flags",
    [
        "score --proba p --threshold 0.52 --metric fpr",
        "score --proba p --metric net_benefit(threshold=0.7)",
        "score --proba p --metric accuracy --by p:0.3,0.7",
    ],
)
def test_a_value_at_a_bound_reaches_it(name, flags):
    assert scores(name, flags) == pytest.approx(scores("data.csv", flags))


def test_a_fitted_models_float32_probability_reaches_its_threshold():
    target = ClassTarget("y", np.array([0, 1]), positive=1)
    chances = np.array([[0.7, 0.3], [0.3, 0.7]], np.float32).astype(float)
    outcomes = Outcomes(target, target.values, target.values, chances, single_precision=True)
    assert finish(outcomes, SimpleNamespace(threshold=0.7)).predicted.tolist() == [0, 1]
