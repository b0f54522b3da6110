"""A group, a time or an identifier that nobody declared is judged by the evidence."""

import numpy as np
import pandas as pd
import pytest
from harness import doubt_codes, report, table, warning
from scipy import stats

from resample_cli.checks import likeness

ROWS = 480


def found(code, line="cv data.csv Ridge --target y --dry-run"):
    """The level of each column's finding."""
    return {one["column"]: one["level"] for one in report(line)["warnings"] if one["code"] == code}


def shuffled_table(**columns):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"x": rng.normal(size=ROWS), **columns})
    frame["y"] += rng.normal(size=ROWS)
    frame.sample(frac=1, random_state=0).to_csv("data.csv", index=False)


def test_the_intraclass_correlation_is_that_of_an_analysis_of_variance():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(12, 1)) + rng.normal(size=(12, 5))
    f, p = stats.f_oneway(*values)
    own = likeness.within_groups(np.repeat(np.arange(12), 5), values.reshape(-1, 1))
    assert own == pytest.approx(((f - 1) / (f + 4), p))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["id", "patient_id", "city", "school", "unit"])
@pytest.mark.parametrize("as_words", [True, False])
def test_a_subject_with_like_targets_is_a_doubt_whatever_its_name(name, as_words):
    who = np.arange(ROWS) % 40
    effects = np.random.default_rng(0).normal(0, 2, 40)
    shuffled_table(**{name: [f"s{n}" for n in who] if as_words else who}, y=effects[who])
    assert found("possible-group") == {name: "doubt"}


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("hospital", np.random.default_rng(0).poisson(1.5, ROWS)),
        ("school", np.random.default_rng(0).integers(8, 19, ROWS)),
        ("age", np.random.default_rng(0).integers(18, 70, ROWS)),
    ],
)
def test_a_count_is_no_subject_however_well_it_predicts(name, column):
    shuffled_table(
        **{name: column, "squared": column**2}, y=2 * (column - column.mean()) / column.std()
    )
    assert found("possible-group") == {}


def test_a_name_alone_is_a_note():
    shuffled_table(patient_id=np.arange(ROWS) % 40, y=0.0)
    assert found("possible-group") == {"patient_id": "note"}


def test_a_subject_is_known_by_what_never_changes_and_its_attributes_are_not_named():
    rng, who = np.random.default_rng(0), np.arange(ROWS) // 6
    age, height = rng.integers(20, 80, 80)[who], rng.integers(150, 200, 80)[who]
    shuffled_table(code=who, age=age, height=height, y=rng.normal(0, 0.7, 80)[who])
    assert found("possible-group") == {"code": "doubt"}


@pytest.mark.parametrize(("spread", "expected"), [(3, {"question": "doubt"}), (0, {})])
def test_without_a_fit_the_results_are_the_evidence(spread, expected):
    rng, item = np.random.default_rng(0), np.arange(ROWS) % 40
    table(question=item, ok=(spread * rng.normal(size=40)[item] > rng.normal(size=ROWS)) * 1)
    assert found("possible-group", "score data.csv --value ok") == expected


@pytest.mark.slow
def test_dates_are_a_doubt_a_note_or_nothing():
    days, walk = (
        pd.date_range("2024-01-01", periods=ROWS),
        np.random.default_rng(0).normal(size=ROWS).cumsum(),
    )
    shuffled_table(day=days, y=walk)
    assert found("possible-time") == {"day": "doubt"}
    assert found("possible-time", "cv data.csv Ridge --target y --drop day") == {"day": "doubt"}
    shuffled_table(day=days, y=0.0)
    assert found("possible-time") == {"day": "note"}
    shuffled_table(day="2024-05-01", y=walk)
    assert found("possible-time") == {}
    table(week=range(ROWS), x=np.sin(np.arange(ROWS)), y=walk)
    assert found("possible-time") == {"week": "doubt"}


@pytest.mark.slow
def test_errors_that_drift_show_a_time_although_the_targets_do_not():
    x, late = np.random.default_rng(0).normal(size=ROWS), np.arange(ROWS) > 400
    table(day=pd.date_range("2024-01-01", periods=ROWS), x=x, y=((x > 0) != late) * 1)
    line = "cv data.csv LogisticRegression --target y --drop day"
    assert found("possible-time", line) == {"day": "doubt"}


@pytest.mark.slow
@pytest.mark.parametrize(("slope", "level"), [(1, "doubt"), (0, "note")])
def test_distinct_numbers_with_an_identifiers_name(slope, level):
    pid = np.random.default_rng(0).choice(5_000, ROWS, replace=False)
    shuffled_table(pid=pid, y=slope * pid / 2_500)
    assert found("possible-id") == {"pid": level}


@pytest.mark.parametrize(("countries", "is_doubted"), [(5, False), (40, True)])
def test_a_few_countries_are_a_category(countries, is_doubted):
    rng = np.random.default_rng(0)
    codes = rng.integers(countries, size=800)
    table(country=[f"c{code}" for code in codes], y=3 * codes / countries + rng.normal(0, 0.7, 800))
    assert ("possible-group" in doubt_codes("cv data.csv Ridge --target y --dry-run")) == is_doubted


def test_the_advice_on_a_subject_does_not_replace_the_queries():
    rng = np.random.default_rng(0)
    user = np.arange(1_200) // 20
    grades = (rng.normal(size=60)[user] + rng.normal(0, 0.5, 1_200) > 0) * 1
    table(query=np.arange(1_200) // 5, user_id=user, a=rng.normal(size=1_200), y=grades)
    line = "cv data.csv Ridge --target y --group query --feature a --dry-run --metric"
    assert "with --splits" in warning(report(f"{line} ndcg"), "possible-group")
    assert "--group 'user_id'" in warning(report(f"{line} mae --task regression"), "possible-group")


@pytest.mark.parametrize(("trend", "codes"), [(0, []), (4, ["possible-time"])])
def test_the_samples_of_one_visit_say_nothing_of_time(trend, codes):
    rng = np.random.default_rng(0)
    patient = np.arange(1_200) // 4
    day, level = rng.integers(0, 700, 300)[patient], rng.normal(size=300)[patient]
    dates = (pd.Timestamp("2023-01-01") + pd.to_timedelta(day, "D")).strftime("%Y-%m-%d")
    y = level + trend * day / 700 + rng.normal(0, 0.3, 1_200)
    table(patient=patient, date=dates, a=rng.normal(size=1_200), y=y)
    assert (
        doubt_codes("cv data.csv Ridge --target y --group patient --drop date --dry-run") == codes
    )
