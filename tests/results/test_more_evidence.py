"""What the other columns of a file of results show, each beside a sound twin."""

import numpy as np
import pytest
from harness import doubt_codes, report, table


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("peeks", "codes"), [(True, ["leakage"]), (False, [])])
def test_a_cutoff_shows_a_peeking_forecast_without_being_the_fold_column(rng, peeks, codes):
    y = 100 + rng.normal(size=(30, 9)).cumsum(axis=1)
    said = y[:, :-1] if peeks else np.repeat(y[:, :1], 8, axis=1) + rng.normal(0, 0.1, (30, 8))
    series, steps = np.divmod(np.arange(240), 8)
    table(series=series, t=steps + 1, cutoff=0, y=y[:, 1:].ravel(), model=said.ravel())
    assert doubt_codes("score data.csv --target y --pred model --group series --time t") == codes


@pytest.mark.parametrize("command", ["rank data.csv --rows folds", "score data.csv"])
@pytest.mark.parametrize("zeros", [0, 7, 9, 10])
def test_a_baseline_that_failed_in_most_folds_or_in_all(rng, command, zeros):
    old, new = rng.normal(0.8, 0.005, (2, 10))
    table(fold=range(10), old=np.where(np.arange(10) < zeros, 0, old), new=new)
    name = "score" if "rank" in command else "mean"
    line = f"{command} --value old --value new --require 'new.{name} >= old.{name} - 0.02'"
    gate = report(line, code=int(zeros > 0))["gates"][0]
    assert gate.get("blocked_by", []) == ["broken-baseline"] * (zeros > 0)
