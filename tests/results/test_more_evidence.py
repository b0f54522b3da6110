"""What the other columns of a file of results show, each beside a sound twin."""

import numpy as np
import pytest
from harness import doubt_codes, table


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
