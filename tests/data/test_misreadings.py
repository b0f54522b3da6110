"""What could be misread is refused or warned of, and what only looks odd passes in silence."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from harness import classes, metric, refused, report, run, spec, table, values, warning, write
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, log_loss, mean_absolute_error
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

RIDGE = "holdout data.csv Ridge --target y"
RNG = np.random.default_rng(5)
AGES = RNG.integers(18, 90, 80).astype(float)


def with_cells(column, cells):
    column = np.array(column, dtype=object)
    column[3 : 3 + len(cells)] = cells
    return column


@pytest.mark.slow
@pytest.mark.parametrize(
    "codes",
    [
        [-999],
        [9999],
        [-1],
        [-200],
        [999.9],
        [998, 999],
        [-99, 999],
        [1e30],
        [-32768],
        [-1111],
        [-3.4028234663852886e38],
    ],
)
def test_a_repeated_far_code_is_named_with_the_flag_that_mends_it(codes):
    values(age=with_cells(AGES, codes * 3))
    message = warning(report(RIDGE), "possible-missing")
    assert "'age'" in message and "line 5" in message
    mended = report(f"{RIDGE} {message.partition('missing, add ')[2].rstrip('.')}")
    assert mended["warnings"] == [] and mended["data"]["missing"] == {"age": 3 * len(codes)}


def test_a_code_is_found_in_the_target_in_raw_columns_in_a_statistic_and_in_score():
    table(a=RNG.normal(size=80), y=with_cells(AGES, [-999] * 4), p=AGES + RNG.normal(0, 9, 80))
    spec(target="a", models={"m": {"estimator": "Ridge", "preprocess": "raw"}})
    for line in (
        RIDGE,
        "holdout data.csv spec.yaml",
        "bootstrap data.csv --statistic mean(y) --draws 50",
        "score data.csv --target y --pred p",
        "score data.csv --value y",
    ):
        assert "--na -999" in warning(report(line), "possible-missing"), line
    assert report(f"{RIDGE} --na -999")["data"]["rows"] == 76


@pytest.mark.parametrize(
    "column",
    [
        with_cells(AGES + 900, [0] * 30),
        with_cells(AGES, [99, 99]),
        with_cells(AGES, [999]),
        np.round(RNG.pareto(0.7, 80) * 100),
        RNG.integers(-1, 2, 80),
        with_cells(RNG.normal(0, 200, 80), [-99] * 5),
        np.arange(1940, 2020),
    ],
    ids=["zeros", "near", "lone", "heavy", "signs", "inside", "years"],
)
def test_real_values_pass_in_silence(column):
    values(column=column)
    assert report(f"{RIDGE} --ignore dominated-loss")["warnings"] == []


@pytest.mark.slow
def test_numbers_with_a_unit_and_odd_cells_are_numbers_or_named():
    power = [f"{value:g} bhp" for value in AGES]
    values(power=with_cells(power, ["0", "bhp"]))
    assert "power" in report(RIDGE)["data"]["numeric"]
    values(power=with_cells(power, ["55 kW", "unknown"]))
    message = warning(report(RIDGE), "numbers-as-text")
    assert "'55 kW' (line 5)" in message and "'unknown' (line 6)" in message
    assert not warning(report(f"{RIDGE} --categorical power"), "numbers-as-text")
    starter = run("init data.csv --target y").out
    assert "\ncategorical:" not in starter and "Not pinned: 'power'" in starter
    values(seat=[f"{row % 20 + 1}{'ABCD'[row % 3]}" for row in range(80)])
    assert not warning(report(RIDGE), "numbers-as-text")


@pytest.mark.parametrize("cells", [["male", "female"], ["male", "female", None], [1.5, 2.5]])
def test_a_feature_that_is_blank_in_the_test_file_is_warned_of(cells):
    classes(more=np.resize(np.array(cells, dtype=object), 120))
    classes(40, 1, name="test.csv", more=None)
    line = "holdout data.csv GaussianNB --target y --test-data test.csv"
    assert "100% of the test rows, 'more' is blank" in warning(report(line), "unseen-categories")


def test_a_feature_that_is_mostly_blank_in_training_may_be_so_in_the_test_file():
    classes(more=["a", "b"] * 3 + [None] * 114)
    classes(40, 1, name="test.csv", more=None)
    line = "holdout data.csv GaussianNB --target y --test-data test.csv"
    assert not warning(report(line), "unseen-categories")


def test_a_test_file_with_other_spellings_is_warned_of():
    frame = classes(sex=np.tile(["male", "female"], 60))
    classes(40, 1, name="test.csv", sex=np.tile(["M", "F"], 20))
    classes(40, 1, name="same.csv", sex=["other", *np.tile(["male", "female", "MALE"], 13)])
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["sex"]))
    model = make_pipeline(encoder, LogisticRegression()).fit(frame[["sex"]], frame["y"])
    joblib.dump(model, "model.joblib")
    fitted = "holdout data.csv LogisticRegression --target y --test-data"
    for line in (f"{fitted} test.csv", "holdout test.csv model.joblib --target y"):
        assert "100% of the test rows, 'sex'" in warning(report(line), "unseen-categories")
    for line in (f"{fitted} same.csv", "holdout data.csv model.joblib --target y"):
        assert not warning(report(line), "unseen-categories")
    classes(40, 1, name="test.csv", sex=[None] * 39 + ["male"])
    line = "holdout test.csv model.joblib --target y"
    assert "'sex' is blank" in warning(report(line), "unseen-categories")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "cells"),
    [("Serial No.", []), ("S.No", []), ("record_number", []), ("id", [None]), ("id", [1])],
)
def test_a_serial_number_is_left_out_where_its_name_says_so(name, cells):
    values(**{name: with_cells(np.arange(1, 81), cells)})
    assert name in report(RIDGE)["data"]["ignored"]


@pytest.mark.parametrize(("name", "warns"), [("k", True), ("week", False), ("dayNo", False)])
def test_another_counter_stays(name, warns):
    values(**{name: np.arange(1, 81)})
    found = report(RIDGE)
    assert name in found["data"]["numeric"] and bool(warning(found, "possible-id")) == warns


def test_rows_of_fold_minus_one_only_train():
    frame = values(fold=np.arange(80) % 4 - 1)
    model, folds = make_pipeline(StandardScaler(), Ridge()), PredefinedSplit(frame["fold"])
    expected = -cross_val_score(
        model, frame[["a", "b"]], frame["y"], cv=folds, scoring="neg_mean_absolute_error"
    )
    found = report("cv data.csv Ridge --target y --fold-column fold")
    assert metric(found, "mae")["scores"] == pytest.approx(expected)


@pytest.mark.slow
def test_a_column_of_train_and_test_is_a_holdout():
    frame = values(side=np.where(np.arange(80) % 4, "Train", "Test"), fold=np.arange(80) % 5)
    train, test = frame[frame["side"] == "Train"], frame[frame["side"] == "Test"]
    model = make_pipeline(StandardScaler(), Ridge()).fit(train[["a", "b"]], train["y"])
    expected = mean_absolute_error(test["y"], model.predict(test[["a", "b"]]))
    joblib.dump(model, "model.joblib")
    spec(models={"m": "Ridge"}, features=["a", "b"], plan={"fold_column": "side"})
    for line in (
        f"{RIDGE} --drop fold --fold-column side",
        "holdout data.csv spec.yaml",
        "holdout data.csv model.joblib --target y --fold-column side",
        "compare data.csv spec.yaml Lasso",
    ):
        assert metric(report(line), "mae")["estimate"] == pytest.approx(expected), line
    refused("cv data.csv spec.yaml", "resample holdout --fold-column 'side'")
    refused(f"{RIDGE} --fold-column fold", "just train and test", "resample cv")
    assert report("holdout data.csv spec.yaml --test-size 30")["plan"]["test_rows"] == 30
    spec(models={"m": "Ridge"}, plan={"fold_column": "fold"})
    assert report("holdout data.csv spec.yaml")["plan"]["scheme"] == "holdout"


def test_stray_labels_are_named_with_the_score_over_the_real_classes():
    truth = np.tile(["cat", "dog", "bird"], 20)
    said = with_cells(truth, ["unsure", "a cat", "cat"])
    table(y=truth, p=said)
    found = report("score data.csv --target y --pred p")
    real = f1_score(truth, said, labels=["cat", "dog", "bird"], average="macro")
    assert f"f1_macro is {real:.3f}" in warning(found, "unknown-labels")
    assert not warning(found, "rare-class")


def test_score_warns_of_a_repeated_subject():
    table(patient=np.arange(120) // 6, y=np.arange(120) % 2, p=RNG.integers(0, 2, 120))
    for line in ("score data.csv --target y --pred p", "score data.csv --value p"):
        assert "--group 'patient'" in warning(report(line), "possible-group")
        assert not warning(report(f"{line} --group patient"), "possible-group")


def test_a_score_too_good_to_be_true_is_warned_of():
    a, b, c = RNG.normal(size=(3, 240))
    table(a=a, b=b, c=c, y=a + b + c)
    assert "weighted sum" in warning(report(RIDGE), "leakage")
    table(p=a + b / 100, y=a)
    assert "99.9%" in warning(report("score data.csv --target y --pred p"), "leakage")
    table(a=a, b=b, c=c, y=a + b + c + RNG.normal(0, 0.2, 240))
    assert not warning(report(RIDGE), "leakage")
    table(y=a > 0, copy=a > 0)
    assert "every one of 240" in warning(report("score data.csv --target y --pred copy"), "leakage")
    refused("score data.csv --target y --pred Y", "both as the truth and as a prediction")


def test_a_probability_just_over_one_is_clipped():
    truth, given = np.array([1, 0, 1, 0, 1, 0]), np.array([1.00001, 0.2, 0.7, -1e-7, 0.6, 0.4])
    table(y=truth, p=given)
    found = report("score data.csv --target y --proba p --metric log_loss")
    assert metric(found, "log_loss")["estimate"] == pytest.approx(log_loss(truth, given.clip(0, 1)))


def test_the_report_counts_missing_cells_and_names_the_encoding():
    frame = values(city=with_cells(np.tile(["Köln", "Bonn"], 40), ["NA", "", "?"]))
    frame.to_csv("data.csv", index=False, encoding="cp1252")
    data = report(RIDGE)["data"]
    assert (data["missing"], data["encodings"]) == ({"city": 3}, {"data.csv": "windows-1252"})
    assert "3 cells of city" in (shown := run(f"{RIDGE} -v").out) and "windows-1252" in shown


def test_a_cell_that_names_a_charset_changes_no_other():
    note = with_cells([""] * 120, ['<meta charset="windows-1252">'])
    classes(labels=("Köln", "Bonn"), note=note)
    found = report("holdout data.csv LogisticRegression --target y")
    assert found["data"]["classes"] == ["Bonn", "Köln"] and "encodings" not in found["data"]


def test_today_and_mixed_currencies_are_refused():
    values(day=with_cells(pd.date_range("2020-01-01", periods=80).astype(str), ["today"]))
    refused(RIDGE, "line 5", "'today'")
    dollars = [f"${age:g}" for age in AGES]
    values(price=with_cells(dollars, ["€10"]))
    refused(RIDGE, "line 5", "one unit")
    values(price=dollars)
    values(name="test.csv", price=[price.replace("$", "€") for price in dollars])
    refused(f"{RIDGE} --test-data test.csv", "$ in data.csv, but € in test.csv")
    values(price=AGES)
    values(name="test.csv", price=[f"{age:g}%" for age in AGES])
    refused(f"{RIDGE} --test-data test.csv", "plain numbers in data.csv, but % in test.csv")


def test_a_yaml_tag_is_followed():
    values()
    text = "target: y\nmodels:\n  m: {estimator: DecisionTreeRegressor, params: {max_features: %s}}"
    write("spec.yaml", text % "!!float 1")
    found = report("holdout data.csv spec.yaml")
    assert repr(found["models"]["m"]["params"]["max_features"]) == "1.0"
    write("spec.yaml", text % "!!str sqrt")
    assert report("holdout data.csv spec.yaml")["models"]["m"]["params"]["max_features"] == "sqrt"


@pytest.mark.slow
@pytest.mark.parametrize(("spelling", "step"), [("%y/%m/%d", 20), ("%m%d%y", 20), ("%d%m%Y", 9)])
def test_dates_that_could_give_another_order_need_their_format(spelling, step):
    days = pd.date_range("2021-01-01", periods=80, freq=f"{step}D")
    values(day=0).assign(day=days.strftime(spelling)).to_csv("data.csv", index=False)
    refused(f"{RIDGE} --time day", f"--date-format '{spelling}'")
    plan = report(f"{RIDGE} --time day --date-format {spelling}")["plan"]
    assert f"({days[60].date()} to {days[-1].date()})" in plan["description"]


def test_two_stray_quotes_are_refused_and_a_real_cell_of_several_lines_is_read():
    rows = [f"{row % 7}.5,{'ab'[row % 2]},{row * 3 % 11}" for row in range(40)]
    for row in (9, 29):
        rows[row] = '1.5,",4'
    Path("data.csv").write_text("\n".join(["x,kind,y", *rows[:20], "1,a", *rows[21:]]))
    refused(RIDGE, "line 11 and line 31")
    Path("data.csv").write_text("\n".join(["x,kind,y", *rows]))
    refused(RIDGE, "line 11 and line 31", "--no-quotes")
    assert report(f"{RIDGE} --no-quotes")["data"]["rows"] == 40
    values(note=with_cells(["plain"] * 80, ["one, two\nthree, four, 5, six\nseven"]))
    assert report(RIDGE)["data"]["rows"] == 80


def test_more_header_rows_in_a_file_of_words_are_refused():
    rows = [f"{'uv'[row % 2]}\t{'rst'[row % 3]}\t{'yn'[row % 5 > 1]}" for row in range(60)]
    write("data.tab", "\n".join(["a\tb\ty", "d\td\td", "\t\tclass", *rows]))
    line = "holdout data.tab LogisticRegression --target y"
    refused(line, "Lines 2 and 3", "--skip-line 2 --skip-line 3")
    assert report(f"{line} --skip-line 2 --skip-line 3")["data"]["classes"] == ["n", "y"]


def test_a_code_is_found_and_mended_in_float32_and_beside_decimal_commas():
    frame = values(age=with_cells(AGES, [-999.9] * 4))
    frame.astype({"age": "float32"}).to_parquet("single.parquet")
    frame.to_csv("commas.csv", sep=";", decimal=",", index=False)
    for name in ("single.parquet", "commas.csv"):
        line = f"holdout {name} Ridge --target y"
        assert "--na -999.9." in warning(report(line), "possible-missing")
        assert report(f"{line} --na -999.9")["data"]["missing"] == {"age": 4}


def test_numbers_with_one_value_label_stay_numbers():
    frame = values(age=with_cells(AGES, [-9] * 4)).astype({"age": "int16"})
    frame.to_stata("data.dta", write_index=False, value_labels={"age": {-9: "Refused"}})
    found = report("holdout data.dta Ridge --target y")
    assert "age" in found["data"]["numeric"] and "--na -9" in warning(found, "possible-missing")


def test_a_flag_for_the_training_rows_is_a_holdout():
    values(is_train=np.arange(80) >= 15)
    assert report(f"{RIDGE} --fold-column is_train")["plan"]["test_rows"] == 15
