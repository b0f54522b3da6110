"""Input past a limit is refused, and no input at all ends in a traceback."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from harness import classes, refused, report, run, spec, table, values, write
from hypothesis import given, settings
from hypothesis import strategies as st

from resample_cli import limits
from resample_cli.errors import InputError
from resample_cli.gates.syntax import parse_rule

pytestmark = pytest.mark.slow

BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("#" * 1_000_001, "larger"),
        ("a: " + "[" * 5000, "deep"),
        (BOMB, "aliases"),
        ("a: &a [*a]", "deep"),
        ("&a {<<: *a}", "deep"),
    ],
    ids=["size", "nesting", "aliases", "cycle", "merge cycle"],
)
def test_a_spec_past_its_limits(text, phrase):
    values()
    write("spec.yaml", text)
    refused("cv data.csv spec.yaml", phrase)


def test_too_many_candidates_fits_or_splits():
    values()
    grid = {
        name: list(range(1, 101))
        for name in ("max_depth", "min_samples_leaf", "max_features", "random_state")
    }
    model = {"estimator": "DecisionTreeRegressor", "search": grid}
    spec(models={"m": model})
    refused("cv data.csv spec.yaml", "100,000,000 candidates", "trials")
    spec(models={"m": model | {"trials": 900}})
    assert run("cv data.csv spec.yaml --dry-run").code == 0
    refused("nested data.csv spec.yaml --repeats 100", "fits")
    refused("cv data.csv Ridge --target y --repeats 100000000", "splits")


def test_too_many_columns_or_too_large_a_matrix(monkeypatch):
    Path("data.csv").write_text(
        ",".join(f"x{i}" for i in range(50_001)) + "\n" + "1," * 50_000 + "1\n"
    )
    refused("cv data.csv Ridge --target x0", "50,000 columns")
    table(kind=[f"k{i % 90}" for i in range(900)], y=range(900))
    monkeypatch.setattr(limits, "MATRIX_BYTES", 8 * 900 * 50)
    refused("cv data.csv Ridge --target y", "900 rows × 91 columns", "preprocess: none")


def ends_well(line, codes=(0, 2)):
    result = run(f"{line} --debug")
    assert result.code in codes, result.err
    assert result.out or "error: " in result.err


CELLS = st.sampled_from(
    [
        "1",
        "2",
        "3",
        "0",
        "-1.5",
        "1,5",
        "1.234",
        "1e400",
        "9" * 30,
        "",
        " ",
        "NA",
        "?",
        "-",
        "inf",
        "a",
        "B",
        "y",
        "True",
        '"',
        '"a,b"',
        '"\n"',
        "Total",
        "01/02/2024",
        "13/02/2024",
        "2024-13-45",
        "2020Q1",
        "é",
        "\x1b",
        "#",
        "5%",
        "²",
    ]
)


@settings(max_examples=60)
@given(
    header=st.sampled_from(
        ["x,t,y", "y,x,t", "x;t;y", ",t,y", "y", "title\nx,t,y", "sep=;\nx;t;y", ""]
    ),
    kinds=st.lists(st.lists(CELLS, min_size=1, max_size=4), min_size=3, max_size=3),
    strays=st.lists(st.tuples(st.integers(0, 12), st.lists(CELLS, max_size=4)), max_size=2),
    rows=st.integers(0, 12),
    encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"]),
    line=st.sampled_from(
        [
            "holdout {} DummyRegressor --target y",
            "cv {} DummyClassifier --target y --folds 2 --repeats 1",
            "holdout {} DummyRegressor --target y --time t",
            "holdout {} DummyClassifier --target y --group t --by x",
            "score {} --target y --pred x",
            "score {} --target y --proba x --proba t",
            "rank {} --rows datasets",
            "init {} --target y",
            "bootstrap {} --statistic mean(y) --draws 3",
            "init {} --target c2 --no-header",
        ]
    ),
)
def test_any_table_ends_in_a_result_or_a_message(header, kinds, strays, rows, encoding, line):
    lines = [[cells[row % len(cells)] for cells in kinds] for row in range(rows)]
    for position, cells in strays:
        lines.insert(position, cells)
    separator = ";" if ";" in header else ","
    Path("data.csv").write_bytes("\n".join([header, *map(separator.join, lines)]).encode(encoding))
    ends_well(line.format("data.csv"))


@settings(max_examples=60)
@given(st.binary(max_size=60), st.booleans())
def test_any_bytes_end_in_a_result_or_a_message(content, as_spec):
    values(12)
    Path("spec.yaml" if as_spec else "data.csv").write_bytes(content)
    ends_well(f"holdout data.csv {'spec.yaml' if as_spec else 'Ridge --target y'} --dry-run")


KEYS = [
    "estimator",
    "params",
    "search",
    "steps",
    "trials",
    "threshold",
    "features",
    "drop",
    "simpler",
    "preprocess",
    "target_transform",
    "function",
    "low",
    "high",
    "log",
    "C",
    "class_weight",
    "a__b",
    "folds",
    "seed",
    1,
]
VALUES = st.recursive(
    st.sampled_from(
        [
            None,
            True,
            0,
            1,
            3,
            -1,
            0.5,
            float("nan"),
            10**40,
            "",
            "a",
            "y",
            "yes",
            "SVC",
            "PCA",
            "f1",
            "log",
            "a.b",
            ":",
            "f1 > 0",
        ]
    ),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(max_examples=80)
@given(
    top=st.dictionaries(
        st.sampled_from(
            ["target", "plan", "metrics", "require", "positive", "text", "group", "models"]
        ),
        VALUES,
        max_size=1,
    ),
    keys=st.dictionaries(st.sampled_from(KEYS[:11]), VALUES, max_size=2),
    search=st.dictionaries(
        st.sampled_from(["C", "class_weight", "threshold", "a__b"]), VALUES, max_size=1
    ),
)
def test_any_spec_ends_in_a_result_or_a_message(top, keys, search):
    classes(30)
    content = {
        "target": "y",
        "models": {"m": {"estimator": "LogisticRegression", "search": search, **keys}},
        **top,
    }
    Path("spec.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    ends_well("holdout data.csv spec.yaml --dry-run")


PIECES = st.sampled_from(
    [
        "f1",
        "m",
        ".",
        '"',
        "[",
        "]",
        "=",
        ">",
        "<=",
        "-",
        "+",
        " ",
        "0.5",
        "1e",
        "9",
        "é",
        "\n",
        ":",
        "(",
    ]
)


@settings(max_examples=300)
@given(
    st.lists(PIECES, max_size=12).map("".join)
    | st.lists(PIECES, max_size=5).map(lambda parts: "m.f1 > " + "".join(parts))
    | st.text()
)
def test_any_rule_is_parsed_or_refused(text):
    try:
        rule = parse_rule(text, "here")
    except InputError as error:
        assert str(error).startswith("here: ")
    else:
        assert rule.operator in (">", ">=", "<", "<=")
        assert np.isfinite(rule.bound)


def test_many_models_are_compared_only_with_a_baseline():
    rng = np.random.default_rng(0)
    table(y=rng.normal(size=30), **{f"m{number}": rng.normal(size=30) for number in range(101)})
    line = "score data.csv --target y " + " ".join(f"--pred m{number}" for number in range(101))
    refused(line, "101 models", "--baseline")
    assert len(report(f"{line} --metric mae --baseline m0")["comparisons"]) == 100


@pytest.mark.parametrize("is_debugging", [False, True])
def test_a_fault_in_the_users_code_offers_its_traceback_or_shows_it(is_debugging):
    values()
    write("team.py", "1 / 0")
    said = run(f"cv data.csv team:build --target y {'--debug' * is_debugging}").err
    assert ("Traceback (most recent" in said) == is_debugging
    assert ("--debug shows the traceback" in said) != is_debugging
