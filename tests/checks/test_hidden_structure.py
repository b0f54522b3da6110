"""Groups, times and means of the target that no column names as such."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from harness import classes, doubt_codes, report, table, warning

from resample_cli.data.encodings import is_an_encoding


@pytest.mark.parametrize("smoothing", [2, 20])
def test_a_smoothed_encoding_of_the_whole_file_is_a_leak(smoothing):
    rng = np.random.default_rng(0)
    town = rng.integers(0, 300, 4000)
    y = pd.Series(rng.random(4000) < rng.beta(3, 6, 300)[town]).astype(int)
    for source, is_leak in ((slice(2000), True), (slice(2000, None), False)):
        by_town, mean = y[source].groupby(town[source]), y[source].mean()
        rates = (by_town.sum() + smoothing * mean) / (by_town.size() + smoothing)
        table(rate=rates.reindex(town[:2000], fill_value=mean).round(4).to_numpy(), y=y[:2000])
        assert ("leakage" in doubt_codes("cv data.csv GaussianNB --target y --dry-run")) == is_leak


@pytest.mark.parametrize("smoothing", [0, 20, 100])
def test_an_encoding_of_the_training_rows_is_fair(smoothing):
    rng, tested = np.random.default_rng(0), np.arange(2400, 3000)
    found = {"fair": 0, "leaky": 0}
    for _ in range(100):
        town = rng.integers(0, 400, 3000)
        y = pd.Series(rng.random(3000) < rng.beta(3, 6, 400)[town]).astype(float)
        target = SimpleNamespace(values=y.to_numpy(), classes=None, class_names=[])
        for kind, rows in (("fair", slice(2400)), ("leaky", slice(None))):
            by_town, mean = y[rows].groupby(town[rows]), y[rows].mean()
            rates = (by_town.sum() + smoothing * mean) / (by_town.size() + smoothing)
            column = rates.reindex(town, fill_value=mean).to_numpy()
            found[kind] += is_an_encoding(column, target, tested)
    assert found["fair"] == 0 and found["leaky"] > 70


@pytest.mark.parametrize(("drift", "found"), [(1, ["possible-time"]), (0, [])])
def test_a_date_in_three_columns_is_a_time(drift, found):
    rng, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=900)
    y = drift * rng.normal(size=900).cumsum() + rng.normal(size=900)
    frame = pd.DataFrame({"Day": days.day, "Month": days.month, "Year": days.year, "y": y})
    frame.sample(frac=1, random_state=0).to_csv("data.csv", index=False)
    assert doubt_codes("cv data.csv Ridge --target y --dry-run") == found


def test_blocks_of_like_rows_are_subjects_although_no_column_names_them():
    rng, line = np.random.default_rng(0), "cv data.csv GaussianNB --target y --dry-run"
    patients = classes(120, c=rng.normal(size=120))
    visits = patients.loc[patients.index.repeat(6)].reset_index(drop=True)
    visits[list("abc")] += rng.normal(0, 0.5, (720, 3))
    visits.to_csv("data.csv", index=False)
    assert "Neighbouring rows" in warning(report(line), "possible-group")
    for key in ("y", "a"):
        classes(720, signal=4).sort_values(key).to_csv("data.csv", index=False)
        assert not doubt_codes(line)


DRY = "cv data.csv GaussianNB --target y --dry-run"


def test_monthly_snapshots_of_a_customer_are_copies():
    rng = np.random.default_rng(0)
    fixed = {name: rng.integers(0, size, 2000) for name, size in {"a": 40, "b": 9, "c": 30}.items()}
    rows = pd.DataFrame({**fixed, "d": rng.integers(0, 2, 2000), "y": rng.integers(0, 2, 2000)})
    varying = {"months": rng.integers(0, 90, 2000), "charge": rng.normal(size=2000).round(2)}
    table(**rows, **varying)
    assert not doubt_codes(DRY)
    table(**{name: np.tile(own[:500], 4) for name, own in rows.items()}, **varying)
    assert doubt_codes(DRY) == ["duplicate-rows"]


def test_the_days_between_two_dates_may_not_give_the_class_away():
    rng = np.random.default_rng(0)
    came = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 365, 800), "D")
    stay = rng.integers(1, 15, 800)
    dates = {"left": came + pd.to_timedelta(stay, "D"), "came": came}
    table(**dates, y=(stay > 7).astype(int))
    assert "'left' gives the target away" in warning(report(DRY), "leakage")
    table(**dates, y=(stay + rng.normal(0, 4, 800) > 7).astype(int))
    assert not doubt_codes(DRY)


def test_a_logarithm_does_not_hide_a_product():
    rng, line = np.random.default_rng(0), "cv data.csv Ridge --target y --dry-run"
    area, rate = rng.lognormal(4, 0.5, (2, 400)).round(1)
    table(area=area, rate=rate, y=np.log(area * rate).round(3))
    assert "the logarithm of a product" in warning(report(line), "leakage")
    table(area=area, rate=rate, y=np.log(area * rate) + rng.normal(0, 0.2, 400))
    assert not doubt_codes(line)


def test_the_change_is_blamed_and_not_the_lag():
    y = pd.Series(100 + np.random.default_rng(0).normal(0, 9, 400)).round(2)
    frame = pd.DataFrame({"day": range(400), "y": y, "change": y.diff(), "lag": y.shift()})
    frame.dropna().to_csv("data.csv", index=False)
    found = report("cv data.csv Ridge --target y --time day --dry-run")["warnings"]
    assert [one["column"] for one in found if one["code"] == "leakage"] == ["change"]


@pytest.mark.parametrize(("elsewhere", "found"), [(0, ["leakage"]), (0.05, [])])
def test_a_column_that_is_filled_only_for_some_nonzero_targets_is_a_leak(elsewhere, found):
    rng = np.random.default_rng(0)
    grade = rng.binomial(3, 0.1, 1500)
    is_filled = rng.random(1500) < np.where(grade > 0, 0.35, elsewhere)
    table(a=rng.normal(size=1500), dwell=is_filled * rng.gamma(2, 9, 1500), y=grade)
    assert doubt_codes("cv data.csv Ridge --target y --dry-run") == found


def test_weights_that_undo_a_balancing_must_be_used():
    frame = classes(400)
    frame.assign(sample_weight=np.where(frame.y == "no", 9, 1)).to_csv("data.csv", index=False)
    line = f"{DRY} --feature a --positive yes"
    assert "--weight 'sample_weight'" in warning(report(line), "uneven-weights")
    assert "uneven-weights" not in doubt_codes(f"{line} --weight sample_weight")
    frame.assign(sample_weight=np.exp(frame.b / 4)).to_csv("data.csv", index=False)
    assert not doubt_codes(line)


@pytest.mark.parametrize(("elsewhere", "found"), [(0, ["leakage"]), (0.02, [])])
def test_a_category_that_only_the_event_has_is_a_leak(elsewhere, found):
    rng = np.random.default_rng(0)
    y = rng.random(1500) < 0.25
    is_closed = rng.random(1500) < np.where(y, 0.4, elsewhere)
    table(ticket=np.where(is_closed, "closed", rng.choice(["bill", "bug"], 1500)), y=y.astype(int))
    assert doubt_codes(DRY) == found


@pytest.mark.parametrize(("rule", "code"), [("precision >= 0.6", 1), ("roc_auc >= 0.7", 0)])
def test_unused_weights_block_the_rules_that_they_would_change(rule, code):
    frame = classes(1_500)[:1_400]
    frame.assign(sample_weight=np.where(frame.y == "no", 2, 1)).to_csv("data.csv", index=False)
    line = "cv data.csv LogisticRegression --target y --feature a --positive yes --repeats 1"
    gate = report(f"{line} --require '{rule}'", code)["gates"][0]
    assert gate.get("blocked_by", []) == ["uneven-weights"] * code


ENCODINGS = {
    "scaled": lambda by_town: (by_town.mean() - 7) / 3,
    "logarithm": lambda by_town: by_town.agg(lambda own: np.log(own).mean()),
    "log1p": lambda by_town: by_town.agg(lambda own: np.log1p(own).mean()).round(4),
    "evidence": lambda by_town: np.log(
        (by_town.sum() + 0.5) / (by_town.size() - by_town.sum() + 0.5)
    ),
}


@pytest.mark.parametrize("kind", ENCODINGS)
def test_a_target_encoding_in_disguise_is_a_leak(kind):
    rng = np.random.default_rng(0)
    town = rng.integers(0, 150, 4000)
    y, model = pd.Series(rng.lognormal(rng.normal(0, 0.2, 150)[town], 0.4)), "Ridge"
    if kind == "evidence":
        y, model = (y > 1).astype(int), "GaussianNB"
    for source, is_leak in ((slice(2000), True), (slice(2000, None), False)):
        encoded = ENCODINGS[kind](y[source].groupby(town[source]))
        frame = table(rate=encoded.reindex(town).to_numpy(), y=y)
        frame[:2000].to_csv("data.csv", index=False)
        assert ("leakage" in doubt_codes(f"cv data.csv {model} --target y --dry-run")) == is_leak
    frame[2000:].to_csv("train.csv", index=False)
    frame[:20].to_csv("test.csv", index=False)
    assert "leakage" not in doubt_codes(
        f"holdout train.csv {model} --target y --test-data test.csv"
    )


@pytest.mark.parametrize(("drift", "found"), [(1, ["possible-time"]), (0, [])])
@pytest.mark.parametrize("form", ["years", "digits", "seconds"])
def test_a_date_that_is_written_as_a_number_is_a_time(form, drift, found):
    rng, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=300).repeat(3)
    forms = {
        "years": days.year + days.day_of_year / 366,
        "digits": days.strftime("%Y%m%d").astype(int),
        "seconds": days.as_unit("s").astype("int64"),
    }
    y = drift * rng.normal(size=900).cumsum() + rng.normal(size=900)
    frame = pd.DataFrame({"arrival_date": forms[form], "x": rng.normal(size=900), "y": y})
    frame.sample(frac=1, random_state=0).to_csv("data.csv", index=False)
    doubts = doubt_codes("cv data.csv Ridge --target y --dry-run")
    assert [code for code in doubts if code == "possible-time"] == found


def test_a_smoothed_encoding_is_found_where_the_small_categories_differ():
    rng = np.random.default_rng(0)
    town = np.append(rng.integers(0, 20, 1500), rng.integers(20, 520, 1500))
    y = pd.Series(rng.random(3000) < np.where(town < 20, 0.25, 0.65)).astype(int)
    by_town = y.groupby(town)
    rate = (by_town.transform("sum") + 5 * y.mean()) / (by_town.transform("size") + 5)
    assert y.mean() - rate.mean() > y.std() / 20
    table(rate=rate, y=y)
    assert "leakage" in doubt_codes("cv data.csv GaussianNB --target y --dry-run")


def test_a_model_year_with_a_mean_filled_in_is_no_date():
    rng = np.random.default_rng(0)
    year = rng.integers(1990, 2024, 600).astype(float)
    y, year[:10] = year + rng.normal(0, 4, 600), year.mean()
    table(model_year=year, x=rng.normal(size=600), y=y)
    assert "possible-time" not in doubt_codes("cv data.csv Ridge --target y --dry-run")


FORMULAS = {
    "'a' ÷ ('a' + 'b'), in percent": lambda a, b, c: 100 * a / (a + b),
    "('c' − 'b') ÷ 'c'": lambda a, b, c: (c - b) / c,
    "'c' ÷ 'a' − 'b'": lambda a, b, c: c / a - b,
    "'a' × 'b' + 'c'": lambda a, b, c: a * b + c,
}


@pytest.mark.parametrize("written", FORMULAS)
def test_a_formula_of_three_columns_is_a_leak(written):
    rng = np.random.default_rng(0)
    a, b, c = rng.lognormal([[1], [1], [2]], 0.5, (3, 300)).round(2)
    y, line = FORMULAS[written](a, b, c), "cv data.csv Ridge --target y --dry-run"
    table(a=a, b=b, c=c, y=y.round(3))
    assert f"the target equals {written}." in warning(report(line), "leakage")
    table(a=a, b=b, c=c, y=y + rng.normal(0, y.std() / 3, 300))
    assert not warning(report(line), "leakage")


@pytest.mark.parametrize("has_classes", [True, False])
def test_a_sum_of_the_target_over_three_keys_is_a_leak(has_classes):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 6, (1_500, 3)), columns=list("abc"))
    frame["y"] = 1 * (rng.random(1_500) < 0.25) if has_classes else rng.gamma(2, 5, 1_500).round(2)
    line = f"cv data.csv {'GaussianNB' if has_classes else 'Ridge'} --target y --dry-run"
    keys = [frame[name] for name in "abc"]
    table(**frame, total=frame.y.groupby(keys).transform("sum").round(2))
    assert "'total' is the sum of the target" in warning(report(line), "leakage")
    earlier = pd.Series(rng.permutation(frame.y))
    table(**frame, total=earlier.groupby(keys).transform("sum").round(2))
    assert not warning(report(line), "leakage")


def test_the_size_of_a_field_is_no_sum_of_its_places():
    fields = np.repeat([5, 7, 9, 11, 13], 8)
    places = np.concatenate([np.arange(size) + 1 for size in fields])
    form = np.random.default_rng(0).normal(places, 3)
    table(starters=np.repeat(fields, fields), form=form, y=places)
    assert not warning(report("cv data.csv Ridge --target y --dry-run"), "leakage")
