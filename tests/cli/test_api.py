"""The Python functions: the command line's Report, from frames and scikit-learn objects."""

import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import ROOT, classes, report, run, spec, table, values, without_timing, write
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    RepeatedKFold,
    RepeatedStratifiedKFold,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import resample_cli
from resample_cli import InputError, ModelError, Report
from resample_cli.commands.around.keywords import keywords_of
from resample_cli.commands.table import COMMANDS
from scripts import generate

FOLDS = RepeatedKFold(n_splits=5, n_repeats=5, random_state=0)


def as_json(found):
    content = without_timing(json.loads(found.to_json()) if isinstance(found, Report) else found)
    content.get("data", {}).pop("source", None)
    return content


def scores(found, metric, model="model"):
    return found.models[model].metrics[metric].scores


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "flags", "options"),
    [
        ("holdout", "--test-size 0.3 --by sex", {"test_size": 0.3, "by": ["sex"]}),
        ("cv", "--folds 3 --repeats 1 --metric mcc", {"folds": 3, "repeats": 1, "metrics": "mcc"}),
        (
            "nested",
            "--folds 2 --repeats 1 --drop sex",
            {"folds": 2, "repeats": 1, "drops": ["sex"]},
        ),
        ("bootstrap", "--draws 10 --seed 3", {"draws": 10, "seed": np.int64(3)}),
        ("compare", "--repeats 1 --margin 0.1", {"repeats": 1, "margin": 0.1, "baseline": None}),
        ("curve", "--sizes 60,1 --repeats 1", {"sizes": [60, 1], "repeats": 1}),
    ],
)
def test_a_frame_and_a_dict_give_the_commands_report(command, flags, options, capfd):
    models = {
        "line": {"estimator": "LogisticRegression"},
        "tree": {"estimator": "DecisionTreeClassifier", "search": {"max_depth": [1, 3]}},
    }
    spec(target="species", models=models)
    path = ROOT / "sample_data" / "penguins.csv"
    expected = as_json(report(f"{command} '{path}' spec.yaml {flags}"))
    function = getattr(resample_cli, command)
    assert as_json(function(path, Path("spec.yaml"), **options)) == expected
    as_dict = {"target": "species", "models": models}
    assert as_json(function(pd.read_csv(path), as_dict, **options)) == expected
    assert tuple(capfd.readouterr()) == ("", "")


def test_the_commands_that_fit_nothing():
    frame = values()
    assert as_json(resample_cli.score(frame, target="y", preds=["a", "b"])) == as_json(
        report("score data.csv --target y --pred a --pred b")
    )
    assert as_json(resample_cli.rank(frame, rows="datasets", drop=["y"])) == as_json(
        report("rank data.csv --rows datasets --drop y")
    )
    assert resample_cli.size(rate=0.15, half_width=0.025).rows == 784
    assert resample_cli.init("data.csv", target="y") == run("init data.csv --target y").out
    assert "features: [a, b]" in resample_cli.init(frame, target="y")
    mean = resample_cli.bootstrap(frame, statistics=["mean(a)"]).statistics["mean(a)"]
    assert mean.estimate == pytest.approx(frame.a.mean())


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_a_function_that_documents_its_keywords(name):
    function = getattr(resample_cli, name)
    assert [o for o in keywords_of(COMMANDS[name]) if f"    {o}: " not in function.__doc__] == []
    assert name in resample_cli.__all__
    assert pickle.loads(pickle.dumps(function)) is function


def test_the_typed_keywords_are_those_of_the_table():
    stub = (ROOT / "resample_cli" / "__init__.pyi").read_text(encoding="utf-8")
    assert stub == generate.stub(), "run `make generated`"


@pytest.mark.slow
def test_a_type_checker_knows_the_keywords():
    write(
        "use.py",
        """
        import resample_cli
        report = resample_cli.cv("d.csv", "Ridge", folds="loo", metrics="mae", drops=["a"])
        code: int = report.exit_code
        resample_cli.cv("d.csv", "Ridge", draws=3)
        resample_cli.cv("d.csv", "Ridge", select="worst")
        """,
    )
    line = [sys.executable, "-m", "mypy", "--follow-imports=silent", "--ignore-missing-imports"]
    line += ["--no-site-packages", "use.py"]
    environment = os.environ | {"MYPYPATH": str(ROOT)}
    printed = subprocess.run(line, capture_output=True, text=True, env=environment).stdout
    assert re.findall(r"use.py:(\d+): error", printed) == ["4", "5"]


@pytest.mark.slow
def test_an_estimator_is_used_as_it_is():
    frame = classes().assign(b=lambda rows: 1000 * rows.b)
    model = KNeighborsClassifier(3)
    expected = cross_val_score(
        model, frame[["a", "b"]], frame.y, cv=RepeatedStratifiedKFold(n_repeats=5, random_state=0)
    )
    found = resample_cli.cv(frame, model, target="y", repeats=5)
    assert scores(found, "accuracy") == pytest.approx(expected)
    assert not hasattr(model, "classes_")
    scaled = resample_cli.cv(frame, "KNeighborsClassifier", target="y")
    assert (
        scaled.models["KNeighborsClassifier"].metrics["accuracy"].estimate > expected.mean() + 0.1
    )


@pytest.mark.slow
@pytest.mark.parametrize("source", ["frame", "file"])
def test_a_pipeline_gets_every_column_in_its_own_type_and_place(source):
    rng = np.random.default_rng(0)
    kinds = rng.choice(["red", "blue"], 60)
    frame = table(
        id=range(60),
        same=1,
        x=rng.normal(size=60),
        kind=kinds,
        note=[f"{kind} item{i}" for i, kind in enumerate(kinds)],
        y=3 * (kinds == "red") + rng.normal(size=60),
    )
    text = make_column_selector(pattern="kind", dtype_exclude=["number", "category"])
    columns = make_column_transformer(
        (StandardScaler(), [2]), (OneHotEncoder(), text), (TfidfVectorizer(), "note")
    )
    pipeline = make_pipeline(columns, Ridge(solver="cholesky", fit_intercept=False))
    expected = cross_val_score(pipeline, frame.drop(columns="y"), frame.y, cv=FOLDS)
    found = resample_cli.cv(
        frame if source == "frame" else "data.csv", pipeline, target="y", repeats=5
    )
    assert scores(found, "r2") == pytest.approx(expected, rel=1e-9)


@pytest.mark.slow
def test_a_search_object_is_nested_cross_validation():
    frame = values()
    search = GridSearchCV(DecisionTreeRegressor(random_state=0), {"max_depth": [1, 3]}, cv=KFold(2))
    expected = cross_val_score(search, frame[["a", "b"]], frame.y, cv=FOLDS)
    assert scores(resample_cli.cv(frame, search, target="y", repeats=5), "r2") == pytest.approx(
        expected
    )


@pytest.mark.slow
def test_objects_in_a_dict_keep_their_own_parameters_in_a_search():
    frame = values()
    models = {
        name: {"estimator": Ridge(fit_intercept=fits), "search": {"alpha": np.array([1.0, 50.0])}}
        for name, fits in (("with", True), ("without", False))
    }
    found = resample_cli.cv(frame, {"target": "y", "metrics": ("r2",), "models": models}, repeats=5)
    for name, model in found.models.items():
        for candidate in model.candidates:
            ridge = Ridge(fit_intercept=name == "with", **candidate.params)
            expected = cross_val_score(ridge, frame[["a", "b"]], frame.y, cv=FOLDS)
            assert candidate.metrics["r2"].scores == pytest.approx(expected)


def test_compare_names_its_objects():
    frame, options = values(), {"target": "y", "repeats": 1}
    several = resample_cli.compare(frame, [Ridge(), Ridge(99), LinearRegression()], **options)
    assert list(several.models) == ["Ridge-1", "Ridge-2", "LinearRegression"]
    assert scores(several, "mae", "Ridge-1") != scores(several, "mae", "Ridge-2")
    named = resample_cli.compare(frame, ("old", Ridge()), ("new", "Lasso"), **options)
    assert list(named.models) == ["old", "new"]


@pytest.mark.slow
def test_the_cache_tells_objects_apart_whose_repr_is_the_same():
    frame = values()

    def mean_error(column):
        pipeline = make_pipeline(FunctionTransformer(lambda rows: rows[[column]]), Ridge())
        found = resample_cli.cv(frame, pipeline, target="y", cache="cache", repeats=1)
        return found.models["model"].metrics["mae"].estimate

    useful = mean_error("a")
    entries = len(list(Path("cache").rglob("*.npz")))
    assert mean_error("a") == useful
    assert len(list(Path("cache").rglob("*.npz"))) == entries
    assert mean_error("b") > 1.5 * useful


@pytest.mark.slow
def test_a_frames_own_types_count():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "zip": pd.Categorical(rng.choice([10, 20, 30], 60)),
            "count": pd.array([None, *range(59)], dtype="Int64"),
            "wait": pd.to_timedelta(rng.integers(0, 9, 60), unit="D"),
            "y": rng.choice(["NA", "EU"], 60),
        },
        index=pd.date_range("2020-01-01", periods=60, name="day"),
    )
    before = frame.copy()
    data = resample_cli.cv(frame, "LogisticRegression", target="y").data
    assert (data.numeric, data.categorical) == (["count", "wait"], ["zip"])
    assert (data.rows, data.classes, data.ignored) == (60, ["EU", "NA"], {"day": "the index"})
    in_order = resample_cli.holdout(frame, "LogisticRegression", target="y", time="day")
    assert "2020-02-15 to 2020-02-29" in in_order.plan.description
    pd.testing.assert_frame_equal(frame, before)


def test_rows_go_by_position_whatever_the_index_and_test_rows_may_be_a_frame():
    frame = values().set_axis([7] * 80)
    frame.iloc[3, -1] = np.nan
    train, test = frame.iloc[:60], frame.iloc[60:]
    known = train.dropna()
    expected = Ridge().fit(known[["a", "b"]], known.y).score(test[["a", "b"]], test.y)
    found = resample_cli.holdout(train, Ridge(), target="y", test_data=test[["y", "b", "a"]])
    assert scores(found, "r2") == [pytest.approx(expected)]


@pytest.mark.parametrize(
    ("changes", "phrase"),
    [
        ({"fold": 3}, "Did you mean 'folds'"),
        ({"folds": KFold(3)}, "folds cannot be"),
        ({"draws": 9}, "has no option 'draws'"),
        ({"level": 95}, "0.95"),
        ({"metrics": [len]}, "needs a direction"),
        ({"features": []}, "list of features is empty"),
        ({"format": "json"}, "such as to_json"),
        ({"spec": "target: y\nmodels: {m: Ridge}"}, "yaml.safe_load"),
        ({"sep": ";"}, "a data frame is read already"),
        ({"target": "z"}, "no column 'z'"),
        ({"data": np.zeros((9, 2))}, "not of type ndarray"),
        ({"data": pd.DataFrame()}, "no rows"),
        ({"spec": 3}, "cannot be of type int"),
        ({"spec": StandardScaler()}, "neither a classifier nor a regressor"),
        ({"spec": make_pipeline(StandardScaler())}, "neither a classifier nor a regressor"),
        ({"spec": {"modles": {}}}, "Did you mean 'models'"),
        ({"spec": Ridge(alpha=-1)}, "alpha"),
    ],
)
def test_bad_input_raises_our_own_error(changes, phrase):
    with pytest.raises(InputError, match=phrase):
        resample_cli.cv(**{"data": values(), "spec": Ridge(), "target": "y", **changes})


def test_a_model_that_cannot_be_fitted_raises():
    with pytest.raises(ModelError, match="NaN"):
        resample_cli.cv(values().assign(a=[np.nan, *range(79)]), Ridge(), target="y")


@pytest.mark.slow
def test_gates_set_the_exit_code_and_files_are_written():
    frame = classes(signal=4)

    def gated(threshold, **options):
        rule = f"accuracy >= {threshold}"
        return resample_cli.cv(frame, LogisticRegression(), target="y", require=rule, **options)

    assert [gated(limit).exit_code for limit in (0.6, 0.999, 0.9)] == [0, 1, 3]
    found = gated(0.9, on_inconclusive="pass", outputs=[Path("r.json")], predictions="p.csv")
    assert (found.exit_code, len(pd.read_csv("p.csv"))) == (0, 600)
    assert Report.model_validate_json(Path("r.json").read_text()) == found
    assert pickle.loads(pickle.dumps(found)).to_html() == found.to_html()


def test_a_report_shows_as_tables_and_converts_to_a_frame():
    frame = values().rename(columns={"y": "<b>y"})
    found = resample_cli.compare(frame, "Ridge", "Lasso", target="<b>y", metrics=["mae"])
    lines = found.to_frame().query("section == 'metric'").set_index("model")
    assert lines.low["Lasso"] == found.models["Lasso"].metrics["mae"].low
    shown = found._repr_html_()
    assert ("<table" in shown, "&lt;b&gt;y" in shown, "<b>" in shown) == (True, True, False)
    assert " ".join(repr(found).split()).endswith(found.verdict.text)


def test_the_callers_random_numbers_go_on_undisturbed():
    frame = values()
    np.random.seed(5)
    first = resample_cli.holdout(frame, RandomForestRegressor(3), target="y")
    assert np.random.random() == np.random.RandomState(5).random()
    again = resample_cli.holdout(frame, RandomForestRegressor(3), target="y")
    assert as_json(again) == as_json(first)


@pytest.mark.slow
def test_a_script_without_a_main_guard_can_spawn_workers(monkeypatch):
    values()
    write(
        "script.py",
        """
        from sklearn.linear_model import Ridge
        import resample_cli

        class Own(Ridge):
            pass

        found = [resample_cli.cv("data.csv", Own(), target="y", jobs=jobs) for jobs in (1, 2)]
        print(found[0].models == found[1].models)
        """,
    )
    monkeypatch.setenv("RESAMPLE_START_METHOD", "spawn")
    result = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("True\n", "")


def test_bytes_that_are_not_utf_8_stay_distinct_categories():
    frame = pd.DataFrame({"a": [b"\xff", b"\xfe"] * 20, "y": [1.0, 5.0] * 20})
    found = resample_cli.holdout(frame, "LinearRegression", target="y", metrics="mae")
    assert found.data.categorical == ["a"]
    assert found.models["LinearRegression"].metrics["mae"].estimate == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("keywords", [{"ignore": {"leakage": "a"}}, {"by": {"a": [0, 1]}}])
def test_a_dict_is_not_taken_for_its_keys(keywords):
    with pytest.raises(resample_cli.InputError, match="takes no dict"):
        resample_cli.cv(classes(), "GaussianNB", target="y", **keywords)
