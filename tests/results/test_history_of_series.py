"""Whether the earlier values of --train-data belong to the series that were tested."""

import numpy as np
import pytest
from harness import run, table


@pytest.mark.parametrize("is_mixed_up", [False, True])
def test_series_may_have_overtaken_one_another(is_mixed_up):
    rng, (year, state) = np.random.default_rng(0), np.divmod(np.arange(600), 20)
    y = 100 + (state - 10) * (year - 20) / 2 + rng.normal(size=600)
    is_past = year < 27
    names = rng.permutation(20)[state] if is_mixed_up else state
    table("past.csv", state=names[is_past], year=year[is_past], y=y[is_past])
    p = y + rng.normal(size=600)
    table(state=state[~is_past], year=year[~is_past], y=y[~is_past], p=p[~is_past])
    line = "score data.csv --target y --pred p --group state --time year --train-data past.csv"
    assert run(f"{line} --metric mase").code == 2 * is_mixed_up


@pytest.mark.parametrize("is_sudden", [False, True])
def test_an_early_history_in_another_unit(is_sudden):
    rng, (year, state) = np.random.default_rng(0), np.divmod(np.arange(600), 20)
    factor = np.where(year < 8, 10, 1) if is_sudden else 10 ** (1 - year / 15).clip(0)
    y, is_past = factor * (100 + 10 * state + rng.normal(0, 5, 600)), year < 27
    table("past.csv", state=state[is_past], year=year[is_past], y=y[is_past])
    p = y + rng.normal(size=600)
    table(state=state[~is_past], year=year[~is_past], y=y[~is_past], p=p[~is_past])
    line = "score data.csv --target y --pred p --group state --time year --train-data past.csv"
    assert (
        "times their latest values" in " ".join(run(f"{line} --metric mase").err.split())
    ) == is_sudden
