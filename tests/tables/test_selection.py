"""--where gives the result of a file that has only those rows."""

import numpy as np
import pandas as pd
import pytest
from harness import classes, metric, refused, report, run, table, write

CODES = np.tile(["01", "1", "02", "1"], 30)


@pytest.mark.parametrize(
    ("flags", "query"),
    [
        ("--where site=North", "site == 'north'"),
        ("--where site!=north", "site != 'north'"),
        ("--where site=north --where site=south --where dose=2.0", "site.notna() and dose == 2"),
        ("--where site=", "site.isna()"),
        ("--where code=01", "index % 4 == 0"),
    ],
)
def test_the_rows_that_meet_the_conditions_are_scored(flags, query):
    marks = np.random.default_rng(0).random(120)
    frame = table(site=["north", "south", None] * 40, dose=[2, 0.5] * 60, code=CODES, mark=marks)
    found, expected = report(f"score data.csv --value mark {flags}"), frame.query(query)
    assert found["models"]["mark"]["metrics"]["mean"]["estimate"] == pytest.approx(
        expected.mark.mean()
    )
    assert found["data"]["rows_not_selected"] == 120 - len(expected)


@pytest.mark.slow
def test_a_fit_sees_only_those_rows_and_numbers_them_as_the_file_does():
    frame = classes(160, part=["in", "out"] * 80)
    frame[frame.part == "in"].to_csv("half.csv", index=False)
    line = "LogisticRegression --target y --repeats 1"
    found = report(f"cv data.csv {line} --where part=in --predictions p.csv")
    assert found["models"] == report(f"cv half.csv {line}")["models"]
    assert sorted(pd.read_csv("p.csv").row) == list(range(0, 160, 2))
    printed = run("compare data.csv p.csv GaussianNB --target y --repeats 1 --where part=in -v").out
    assert "where part=in, which left out 80" in " ".join(printed.split())


def test_a_condition_that_cannot_be_meant_is_refused():
    table(site=["north", "south"] * 10, mark=range(20))
    line = "score data.csv --value mark --where"
    refused(f"{line} site=nort", "No row has 'nort'", "Did you mean 'north'")
    refused(f"{line} 'mark>=3'", "COL=VALUE or COL!=VALUE")
    refused(f"{line} place=north", "There is no column 'place'")
    refused(f"{line} site=north --where site!=north", "No row meets")


@pytest.mark.parametrize(
    ("condition", "mean"), [("v=3.10", 2), ("v=3.1", 1), ("v!=3.1", 11 / 3), ("v=2", 4.5)]
)
def test_versions_that_are_one_number_stay_apart(condition, mean):
    write("data.csv", "v,mark\n" + "3.1,1\n3.10,2\n2,4\n2.0,5\n" * 5)
    found = report(f"score data.csv --value mark --where {condition}")
    assert metric(found, "mean")["estimate"] == pytest.approx(mean)


def by_day(name, zone=None, hour=0):
    """Thirty rows on each of three days, as this kind of file holds them. Returns their marks."""
    days = pd.date_range("2023-05-31", periods=3, tz=zone) + pd.Timedelta(hours=hour)
    frame = pd.DataFrame({"day": days.repeat(30), "mark": np.random.default_rng(0).random(90)})
    if name.endswith(".csv"):
        frame.to_csv(name, index=False, date_format="%d.%m.%Y" if "german" in name else None)
    else:
        (frame.to_excel if name.endswith(".xlsx") else frame.to_parquet)(name, index=False)
    return frame.mark


@pytest.mark.parametrize("name", ["data.csv", "data.parquet"])
@pytest.mark.parametrize(("zone", "hour"), [("Europe/Berlin", 0), ("America/Chicago", 23)])
def test_a_bin_holds_the_dates_as_they_are_written(name, zone, hour):
    by_day(name, zone, hour)
    slices = report(f"score {name} --value mark --by day:2023-06-01,")["models"]["mark"]["slices"]
    assert [one["rows"] for one in slices.values()] == [30, 60]


@pytest.mark.parametrize(
    ("name", "zone", "hour"),
    [
        ("data.xlsx", None, 0),
        ("german.csv", None, 0),
        ("data.csv", None, 14),
        ("data.csv", "Europe/Berlin", 0),
        ("data.parquet", "America/Chicago", 23),
    ],
)
def test_a_date_is_matched_whatever_its_format(name, zone, hour):
    marks = by_day(name, zone, hour)
    for sign, kept in (("=", marks[30:60]), ("!=", marks.drop(range(30, 60)))):
        found = report(f"score {name} --value mark --where day{sign}2023-06-01")
        assert metric(found, "mean")["estimate"] == pytest.approx(kept.mean())


@pytest.mark.parametrize("value", ["2023-06", "01.06.2023", "2023-06-31"])
def test_what_is_no_date_does_not_leave_every_row_in(value):
    by_day("data.csv")
    refused(f"score data.csv --value mark --where day!={value}", "is no date")


def test_the_values_of_one_column_are_named_as_alternatives():
    table(site=list("abc") * 40, dose=[1, 2] * 60, mark=np.random.default_rng(0).random(120))
    shown = run("score data.csv --value mark --where site=a --where dose!=1 --where site=b").out
    assert "where (site=a or site=b) and dose!=1" in " ".join(shown.split())


def german(cells):
    marks = np.random.default_rng(0).random(90).round(4)
    rows = (
        f"{cell};{str(mark).replace('.', ',')}\n"
        for cell, mark in zip(cells * 30, marks, strict=True)
    )
    write("data.csv", "x;mark\n" + "".join(rows))
    return marks


def assert_first_of_three_is_chosen(name, value, marks):
    for sign, kept in (("=", marks[::3]), ("!=", np.delete(marks, np.s_[::3]))):
        found = report(f"score {name} --value mark --where 'x{sign}{value}'")
        assert metric(found, "mean")["estimate"] == pytest.approx(kept.mean())


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        (["1.500", "1,5", "2.000"], "1.500"),
        (["1.500", "1,5", "2.000"], "1500"),
        (["1,5", "1.500", "2.000"], "1.5"),
        (["2,125", "0,5", "7"], "2.125"),
        (["1,50 €", "1.500,00 €", "2,00 €"], "1,5"),
        (["12,5 %", "7,0 %", "29,0 %"], "12,5%"),
    ],
)
def test_a_number_is_read_as_the_file_writes_it(cells, value):
    assert_first_of_three_is_chosen("data.csv", value, german(cells))


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        (["WAHR", "FALSCH", "FALSCH"], "true"),
        (["2,50mg", "5 mg", "1 g"], "2.5"),
        (["Y", "N", "N"], "yes"),
    ],
)
def test_another_spelling_does_not_leave_every_row_in(cells, value):
    german(cells)
    refused(f"score data.csv --value mark --where x!={value}", "Write it as the file does")


@pytest.mark.parametrize(
    ("values", "labels", "value"),
    [
        (np.float32([0.3, 0.1, 0.7]), {}, "0.3"),
        ([1.0, 0.0, np.nan], {}, "true"),
        ([1, 2, 3], {"x": {1: "low", 2: "mid", 3: "high"}}, "1"),
    ],
)
def test_a_value_is_found_in_a_file_with_types(values, labels, value):
    frame = pd.DataFrame({"x": np.tile(values, 30), "mark": np.random.default_rng(0).random(90)})
    frame.to_stata("data.dta", write_index=False, value_labels=labels)
    assert_first_of_three_is_chosen("data.dta", value, frame.mark.to_numpy())


def test_a_subgroup_that_reads_two_ways_is_refused():
    german(["1.500", "1,5", "2.000"])
    refused("score data.csv --value mark --require 'mean[x=1.500] >= 0.1'", "1.5 or 1500")
    report("score data.csv --value mark --require 'mean[x=1500] >= 0.1'")


@pytest.mark.parametrize(
    ("cells", "value"), [(["SE", "DK", "DK"], "NO"), (["1a", "2b", "3c"], "4")]
)
def test_a_value_that_no_row_has_today_may_be_excluded(cells, value):
    german(cells)
    assert report(f"score data.csv --value mark --where x!={value}")["data"]["rows"] == 90
