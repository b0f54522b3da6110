"""Functions of the user's whose numbers would mislead a gate."""

import numpy as np
import pytest
from harness import classes, metric, refused, report, table, values, warning, write

CODE = """
    import numpy as np

    def off(truth, said): return np.abs(truth - said).mean()
    def worst(truth, said): return np.abs(truth - said).max()
    def bias(truth, said): return (said - truth).mean()
    def right(truth, said): return np.mean(truth == said)
    def parity(truth, said, a): return abs(np.mean(said[a > 0] == 1) - np.mean(said[a < 0] == 1))
"""


@pytest.mark.parametrize(
    ("own", "is_backward"),
    [
        ("off:higher", True),
        ("right:lower", True),
        ("off:lower", False),
        ("right:higher", False),
        ("bias:higher", False),
        ("parity(a=a):lower", False),
    ],
)
def test_a_function_with_the_wrong_direction(own, is_backward):
    write("own.py", CODE)
    classes(labels=(0, 1))
    line = f"cv data.csv GaussianNB --target y --metric 'own:{own}' --dry-run"
    if is_backward:
        refused(line, "[backward-rule]", "for right predictions")
    else:
        assert report(line)["warnings"] == []


def test_the_largest_error_is_not_averaged_over_small_folds():
    write("own.py", CODE)
    frame = values(1000)
    table(**frame.assign(y=frame.y + np.random.default_rng(1).standard_t(3, 1000)))
    line = "cv data.csv Ridge --target y --folds 50 --repeats 1 --metric own:"
    refused(f"{line}worst:lower", "[summed-metric]", "Declare it `pooled`")
    assert metric(report(f"{line}worst:lower:pooled"), "own:worst")["estimate"] > 8
    assert not warning(report(f"{line}off:lower"), "summed-metric")


def test_a_signed_error_needs_a_bound_on_both_sides():
    write("own.py", CODE)
    values()
    line = "cv data.csv Ridge --target y --metric own:bias:lower --metric own:off:lower --require"
    refused(f"{line} 'bias <= 1'", "[vacuous-rule]", "negative for biased ones")
    assert report(f"{line} 'off <= 1.3'")["outcome"] == "pass"
    assert report(f"{line} '-1 <= bias <= 1'")["outcome"] == "pass"
