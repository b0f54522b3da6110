"""A test file that is a later export, or a noisy copy, of rows in the training file."""

import re

import numpy as np
import pandas as pd
import pytest
from harness import (
    report,
    warning,
)


def customers(seed):
    rng = np.random.default_rng(seed)
    counts = {name: rng.integers(0, 40, 600) for name in ("age", "tenure", "calls")}
    amounts = {name: rng.gamma(5, 900, 600).round() for name in ("income", "usage")}
    return pd.DataFrame(counts | amounts).assign(y=rng.integers(0, 2, 600))


@pytest.mark.parametrize("returning", [0, 300])
def test_the_same_customers_with_counts_that_moved_on(returning):
    customers(0).to_csv("train.csv", index=False)
    later = customers(0).head(returning)
    later[["age", "tenure", "calls"]] += [1, 12, 9]
    pd.concat([later, customers(1)[returning:]]).to_csv("test.csv", index=False)
    found = report("holdout train.csv LogisticRegression --target y --test-data test.csv")
    assert ("50% of the test rows have a copy" in warning(found, "duplicate-rows")) == bool(
        returning
    )


def test_a_near_copy_is_shown_with_the_row_that_it_was_made_from():
    rng = np.random.default_rng(0)
    train = (
        pd.DataFrame(rng.normal(size=(400, 6))).add_prefix("x").assign(y=rng.integers(0, 2, 400))
    )
    test = train[::-1].head(100).copy()
    test.iloc[:, :6] += rng.normal(0, 0.001, (100, 6))
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    found = report("holdout train.csv LogisticRegression --target y --test-data test.csv")
    example = r"data row (\d+) of the test file is close to data row (\d+)\."
    assert sum(map(int, re.search(example, warning(found, "duplicate-rows")).groups())) == 401
