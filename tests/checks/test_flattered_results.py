"""Results made elsewhere whose making flatters the model, each beside its sound twin."""

import numpy as np
import pandas as pd
import pytest
from harness import doubt_codes, report, table, warning

BACKTEST = "score data.csv --target y --pred p --group shop --time month --fold-column cutoff"


def backtest(forecast):
    """Ten random walks, forecast six months ahead from five cutoffs."""
    walks = 300 + np.random.default_rng(0).normal(0, 10, (10, 61)).cumsum(axis=1).round(1)
    shop, month = (one.ravel() for one in np.meshgrid(range(10), range(61), indexing="ij"))
    history = table("history.csv", shop=shop, month=month, y=walks.ravel())
    shop, month = shop[month > 30], month[month > 30]
    cutoff = (month - 1) // 6 * 6
    said = forecast(walks[shop, cutoff], walks[shop, month - 1], month - cutoff)
    table(shop=shop, month=month, cutoff=cutoff, y=walks[shop, month], p=said)
    return history


@pytest.mark.parametrize(
    ("forecast", "is_leak"),
    [
        (lambda known, last, step: last, True),
        (lambda known, last, step: known, False),
        (lambda known, last, step: known + 40 * (-1) ** step, False),
        (lambda known, last, step: known + np.sin(known) * 30 * step, False),
    ],
    ids=["the last actual", "flat", "zigzag", "wrong trends"],
)
def test_a_forecast_may_not_use_actuals_from_after_its_cutoff(forecast, is_leak):
    backtest(forecast)
    assert ("corrects its error" in warning(report(BACKTEST), "leakage")) == is_leak


def test_a_missing_code_in_the_history_does_not_scale_the_errors():
    history = backtest(lambda known, last, step: known)
    line = f"{BACKTEST} --train-data history.csv --metric mase"
    clean = report(line)["models"]["p"]["metrics"]["mase"]["estimate"]
    history.loc[history.month.isin([7, 20]), "y"] = -999
    history.to_csv("history.csv", index=False)
    assert "possible-missing" in doubt_codes(line)
    mended = report(f"{line} --na -999")["models"]["p"]["metrics"]["mase"]["estimate"]
    assert mended == pytest.approx(clean, rel=0.1)


def test_an_item_may_not_be_tried_until_it_is_right():
    rng, line = np.random.default_rng(0), "score data.csv --id item --value correct"
    tries = rng.random((300, 3)) < 0.5
    attempt = np.where(tries.any(axis=1), tries.argmax(axis=1) + 1, 3)
    table(item=range(300), correct=tries.any(axis=1), attempt=attempt)
    assert doubt_codes(line) == ["unequal-tries"]
    table(item=range(300), correct=rng.random(300) < 0.9, attempt=attempt)
    assert not doubt_codes(line)


def test_judgements_of_only_the_run_s_first_documents_flatter_its_ndcg():
    rng = np.random.default_rng(0)
    lines = pd.DataFrame({"q": np.repeat(range(100), 20), "zero": 0, "d": np.tile(range(20), 100)})
    grades = rng.binomial(1, 0.7 * 0.85**lines.d)
    own = lines.assign(zero="Q0", rank=0, score=-lines.d, tag="t")
    own.to_csv("new.run", sep=" ", header=False, index=False)
    line = "score new.run --truth qrels --require"
    lines.assign(grade=grades).to_csv("qrels", sep=" ", header=False, index=False)
    report(f"{line} 'ndcg@10 >= 0.4'")
    lines.assign(grade=grades)[lines.d < 5].to_csv("qrels", sep=" ", header=False, index=False)
    assert "at rank 5" in warning(report(f"{line} 'ndcg@10 >= 0.4'", code=1), "leakage")
    report(f"{line} 'precision@5 >= 0.4'")
