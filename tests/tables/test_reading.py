"""A file as it was really saved gives the result of a clean one, or a message with the cause."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import metric, refused, report, spec, table, values, warning, write

from resample_cli.tables import dates, numbers

LINE = "holdout data.csv Ridge --target y --dry-run"


def clean():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "city": rng.choice(["Zürich", "São Paulo", "None", "a, b; c"], 40),
            "price": pd.Series(rng.integers(1, 40_000, 40) / 4).mask(np.arange(40) % 9 == 3),
            "units": rng.integers(900, 4000, 40),
            "y": rng.integers(-800, 800, 40) / 8,
        }
    )


def text(**options):
    return clean().to_csv(index=False, **options)


def german():
    spelt = (
        clean()
        .astype(object)
        .map(
            lambda cell: (
                cell
                if isinstance(cell, str) or pd.isna(cell)
                else f"{cell:,}".translate(str.maketrans(",.", ".,"))
            )
        )
    )
    return spelt.to_csv(index=False, sep=";")


def padded():
    return "\n".join(
        " | ".join(f" {cell} " for cell in line.split("|")) for line in text(sep="|").splitlines()
    )


SPELLINGS = {
    "semicolons and decimal commas": lambda: text(sep=";", decimal=",").encode(),
    "quoted decimal commas": lambda: text(decimal=",").encode(),
    "german thousands": lambda: german().encode("cp1252"),
    "english thousands": lambda: (
        clean()
        .assign(
            units=clean().units.map("{:,}".format),
            price=clean().price.map("${:,.2f}".format, na_action="ignore"),
        )
        .to_csv(index=False)
        .encode()
    ),
    "tabs in UTF-16": lambda: text(sep="\t").encode("utf-16"),
    "bars and padding": lambda: padded().encode(),
    "byte-order mark and CRLF": lambda: text(lineterminator="\r\n").encode("utf-8-sig"),
    "the minus sign in UTF-8": lambda: text().replace("-", "−").encode(),
    "CR": lambda: text(lineterminator="\r").encode(),
    "sep line": lambda: f"sep=;\n{text(sep=';')}".encode(),
    "title": lambda: f"Sales by city\nExported, 2024\n\n{text()}".encode(),
    "padded title": lambda: f"Sales,,,\n,,,\n{text()}".encode(),
    "empty rows": lambda: text().replace("\n", "\n\n,,,\n", 5).encode(),
    "empty columns": lambda: "".join(f",{line},,\n" for line in text().splitlines()).encode(),
    "trailing separator in the header": lambda: text().replace("\n", ",\n", 1).encode(),
    "index column": lambda: clean().to_csv().encode(),
    **{
        f"missing as {mark}": lambda mark=mark: text(na_rep=mark).encode()
        for mark in ("NA", "?", " ", "#N/A", "-", "None")
    },
}


@pytest.fixture
def expected():
    write("data.csv", text())
    return report(LINE)["data"]


@pytest.mark.slow
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_data(spelling, expected):
    Path("data.csv").write_bytes(SPELLINGS[spelling]())
    found = report(LINE)["data"]
    assert (found["digest"], found["numeric"], found["rows"]) == (
        expected["digest"],
        ["price", "units"],
        40,
    )
    assert "rows_without_target" not in found


@pytest.mark.slow
@pytest.mark.parametrize("name", ["data.csv.gz", "data.csv.zip", "data.parquet", "data.xlsx"])
def test_compressed_parquet_and_excel(name, expected):
    save = {"parquet": "to_parquet", "xlsx": "to_excel"}.get(name.rpartition(".")[2], "to_csv")
    getattr(clean(), save)(name, index=False)
    assert report(LINE.replace("data.csv", name))["data"]["digest"] == expected["digest"]


def test_flags_settle_what_is_not_detected(expected):
    Path("data.csv").write_bytes(text(sep="^", na_rep="-200.0").encode("mac_roman"))
    assert (
        report(f"{LINE} --sep ^ --na -200 --encoding mac_roman")["data"]["digest"]
        == expected["digest"]
    )


def test_names_match_whatever_their_case_or_unicode_form():
    table(**{"Gro\u0308ße ": range(20), "x": np.arange(20) % 3, "X": np.arange(20) % 4})
    assert report("holdout data.csv Ridge --target GRÖSSE --feature X --dry-run")["data"][
        "numeric"
    ] == ["X"]
    table(Ab=range(20), aB=range(20))
    refused("holdout data.csv Ridge --target ab", "could mean")


def test_labels_that_differ_in_case_or_padding_are_one():
    table(x=range(24), y=["yes", "yes", "Yes ", "no", "NO", "no"] * 4)
    found = report("cv data.csv SVC --target y --dry-run")
    assert found["data"]["classes"] == ["no", "yes"]
    assert "'Yes '" in warning(found, "label-variants")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "mark", "value"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1 234", ",", 1234),
        ("12,34,567", ".", 1234567),
        ("(12.50)", ".", -12.5),
        ("−3", ".", -3),
        ("12,5 %", ",", 0.125),
        ("-€7", ".", -7),
        ("1,5E3", ",", 1500),
        ("1,23", ".", None),
        ("1.2.3", ".", None),
        ("12 kg", ".", None),
        (".", ".", None),
    ],
)
def test_numbers_as_spreadsheets_write_them(cell, mark, value):
    written = numbers.plain(cell, mark)
    assert (written and float(written)) == value


def test_an_ambiguous_thousands_mark_asks():
    write("data.csv", "x;y\n" + "".join(f"1.{100 + i};{i}\n" for i in range(20)))
    refused(LINE, "line 2", "'1.100'", "--decimal")
    means = [
        report(f"bootstrap data.csv --statistic 'mean(x)' --draws 2 --decimal {mark}")
        for mark in ".,"
    ]
    assert [found["statistics"]["mean(x)"]["estimate"] for found in means] == pytest.approx(
        [1.1095, 1109.5]
    )


def test_addresses_do_not_turn_decimal_points_into_thousands():
    table(host=[f"192.168.100.{100 + i}" for i in range(20)], x=5.104)
    assert report("bootstrap data.csv --statistic 'mean(x)' --draws 2")["statistics"]["mean(x)"][
        "estimate"
    ] == pytest.approx(5.104)


@pytest.mark.slow
@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%m/%d/%y %I:%M %p",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
        "%Y/%m/%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%SZ",
        "%b %Y",
        "%Y-%m",
        "%m.%Y",
        "%Y%m%d",
    ],
)
def test_dates_order_correctly(spelling):
    order = np.random.default_rng(0).permutation(40)
    values(40, t=order)
    expected = metric(report("cv data.csv Ridge --target y --time t"), "mae")["scores"]
    # The years run through 1969, where strptime changes the century of two-digit years.
    values(40, t=(pd.Timestamp("1965-01-15") + pd.to_timedelta(order * 97, "D")).strftime(spelling))
    assert metric(report("cv data.csv Ridge --target y --time t"), "mae")["scores"] == expected


def test_quarters_are_dates():
    assert np.diff(dates.readings(["2020Q4", "2021Q1", "2021 Q2"])["quarter"]).tolist() == [92, 90]


@pytest.mark.slow
def test_day_and_month_that_cannot_be_told_apart_ask():
    values(24, t=[f"{1 + i % 12:02}/{1 + i // 12:02}/2024" for i in range(24)])
    refused(f"{LINE} --time t", "--date-format '%d/%m/%Y'", "'%m/%d/%Y'")
    for spelling, rows in (("%d/%m/%Y", [22, 23]), ("%m/%d/%Y", [11, 23])):
        report(
            f"holdout data.csv Ridge --target y --time t "
            f"--date-format {spelling} --test-size 2 --predictions p.csv"
        )
        assert pd.read_csv("p.csv").row.tolist() == rows
    values(24, t=[f"{2020 + i // 12}.{1 + i % 12}" for i in range(24)])
    refused(f"{LINE} --time t", "--date-format '%Y.%m'")


@pytest.mark.slow
def test_a_date_among_the_features_is_a_number():
    table(day=pd.date_range("2024-01-01", periods=40).strftime("%d.%m.%Y"), y=np.arange(40) * 2.0)
    found = report("bootstrap data.csv LinearRegression --target y --statistic coef --draws 2")
    assert found["statistics"]["LinearRegression.coef[day]"]["estimate"] == pytest.approx(2)


ROWS = "".join(f"n{i % 3},{i * i % 17}.5,{i}\n" for i in range(1, 31))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "phrases"),
    [
        (f"k,x,y\n{ROWS}n1,2,3,4\n{ROWS}", ["line 32", "4 fields"]),
        (f"k,x,y\n{ROWS}n1,2\n{ROWS}", ["line 32", "2 fields"]),
        (f"x,y\n{ROWS}", ["line 2", "3 fields"]),
        (f"k,x,y,z\n{ROWS}", ["line 2", "3 fields"]),
        (
            f'k,x,y\n"two\nlines",1,2\n\n{ROWS}n1,about 7,3\n',
            ["line 35", "'about 7'", "plain number"],
        ),
        (f"k,x,y\n{ROWS}n1,-inf,3\n", ["line 32", "infinite"]),
        (f"k,x,y\n{ROWS}n1,1,high\n", ["line 32", "'high'"]),
        (f'k,x,y\n"n1,1,2\n{ROWS}"n2",1,2\n', ["line 2", "quote"]),
        (f"k,y,y\n{ROWS}", ["line 1", "'y' appears twice"]),
        (ROWS, ["line 1", "--no-header"]),
        (f"k,x,y\n{ROWS}Total,,465\n", ["line 32", "totals"]),
        (f"k,x,y\n{ROWS},,465\n", ["line 32", "sums"]),
        (f"k,x,y\n{ROWS}\nSecond region\nk,x,y\n{ROWS}", ["line 33", "second table"]),
        (f"k,x,y\n{ROWS}k,x,y\n{ROWS}", ["line 32", "second table"]),
        (f"k,x,y\n{ROWS}\nname,value\nsum,1\n", ["line 33", "second table"]),
        ("k,x,y\n", ["no rows"]),
        ("\n\n", ["empty"]),
        ("k,x,y\nn1,1,\nn2,2,\n", ["empty in every row"]),
    ],
)
def test_a_faulty_table_gets_a_message_with_its_line(content, phrases):
    Path("data.csv").write_text(content)
    refused(LINE, "data.csv", *phrases)


def test_a_file_without_a_header_keeps_its_first_row():
    write("data.csv", ROWS)
    found = report("holdout data.csv Ridge --target c3 --no-header --dry-run")["data"]
    assert (found["rows"], found["numeric"], found["categorical"]) == (30, ["c2"], ["c1"])
    write("data.csv", f"kind,2019,2020\n{ROWS}")
    assert report("holdout data.csv Ridge --target 2020 --dry-run")["data"]["rows"] == 30


def test_unusable_columns_are_left_out_and_reported_unless_named():
    count = np.arange(30)
    columns = {
        "PassengerId": count,
        "row_id": count + 100,
        "who": [f"p{i}" for i in count],
        "same": 1,
        "word": "a",
        "none": None,
    }
    kept = {
        "paid": count,
        "store_id": count % 3,
        "mass_index": count + 0.5,
        "children": ["0", "1", "3+"] * 10,
    }
    values(30, **columns, **kept)
    found = report(LINE)["data"]
    reasons = {name: why.partition(":")[0] for name, why in found["ignored"].items()}
    assert reasons == dict(
        zip(columns, ["identifier"] * 3 + ["constant"] * 2 + ["empty"], strict=True)
    )
    assert (found["numeric"], found["categorical"]) == (
        ["a", "b", "paid", "store_id", "mass_index"],
        ["children"],
    )
    spec(features=["row_id", "who"], categorical=["row_id"], models={"m": "Ridge"})
    assert report("holdout data.csv spec.yaml")["data"]["categorical"] == ["row_id", "who"]


@pytest.mark.slow
def test_long_identifiers_stay_distinct_groups():
    values(40, g=[str(10**18 + i // 2) for i in range(40)])
    Path("data.csv").write_text(Path("data.csv").read_text().replace("\n", "\n\n", 2))
    assert report(f"{LINE} --group g")["data"]["groups"] == 20


def test_faults_in_a_test_file_and_in_key_columns_are_located():
    values(g=[1, 2, 3, None] * 20)
    refused(f"{LINE} --group g", "line 5", "group")
    table("test.csv", a=[1, "x"], b=[1, 2], g=[1, 2], y=[1, 2])
    refused(f"{LINE} --test-data test.csv", "test.csv, line 3", "'x'")
    table("test.csv", a=[1, 2], y=[1, 2])
    refused(f"{LINE} --test-data test.csv", "no column 'b' in test.csv")


def test_files_that_are_no_tables():
    Path("data.csv").write_bytes(gzip.compress(text().encode()))
    refused(LINE, "data.csv")
    refused(LINE.replace("data.csv", "dat.csv"), "no such file", "Did you mean 'data.csv'")
    refused(LINE.replace("data.csv", "."), "folder")


def test_digits_that_are_dates_with_the_year_last_ask():
    values(30, t=pd.date_range("2019-11-01", periods=30, freq="20D").strftime("%d%m%Y"))
    refused(f"{LINE} --time t", "--date-format '%d%m%Y'")
    assert "to 2021-06-03" in report(f"{LINE} --time t --date-format %d%m%Y")["plan"]["description"]
    values()
    refused(f"{LINE} --date-format %d/%m/%Y", "no column holds such dates")


def test_numbers_with_a_unit_are_numbers():
    table(mass=[f"{60 + i / 2} kg" for i in range(21)], y=range(21))
    found = report("bootstrap data.csv --statistic 'mean(mass)' --draws 2")
    assert found["statistics"]["mean(mass)"]["estimate"] == 65


def test_codes_that_look_like_numbers_keep_their_spelling():
    values(g=["1.1", "1.10", "2.1", "2.10"] * 20, zip=["00501", "501"] * 40)
    found = report("cv data.csv Ridge --target y --group g --folds 2 --by zip")
    assert (found["data"]["groups"], list(found["models"]["Ridge"]["slices"])) == (
        4,
        ["zip=00501", "zip=501"],
    )


def test_na_among_region_codes_asks():
    table(x=range(30), y=["EU", "NA", "AS"] * 10)
    line = "cv data.csv SVC --target y --dry-run"
    refused(line, "line 3", "--not-na NA")
    assert report(f"{line} --not-na NA")["data"]["classes"] == ["AS", "EU", "NA"]
    assert report(f"{line} --na NA")["data"]["rows_without_target"] == 10


def test_a_test_file_with_other_labels_is_refused():
    table(x=range(20), y=["no", "yes"] * 10)
    table("test.csv", x=range(4), y=[0, 1] * 2)
    refused("holdout data.csv SVC --target y --test-data test.csv", "no label", "test.csv")


def test_utf_8_is_not_taken_for_windows_1252_among_numbers():
    signed = np.random.default_rng(0).normal(size=120).round(3)
    table(x=[str(value).replace("-", "−") for value in signed], kind=["b", "c"] * 60, y=signed)
    assert report(LINE)["data"]["numeric"] == ["x"]


def second_file_cases():
    """A column's cells in the training file, and the same values as a test file has them."""
    codes = [f"{n}a" for n in range(1, 13)]
    weights = [f"{n} kg" for n in range(50, 62)]
    days = [
        f"{day}/02/{year}" for day, year in zip(range(13, 25), [66, 67, 68, 69] * 3, strict=True)
    ]
    return {
        "few of the codes that look like units": (codes, codes[:3], "--categorical z"),
        "codes that only look like units there": ([*codes, "other"], codes, "--categorical z"),
        "few of the weights": (weights, weights[:3], ""),
        "two-digit years": (days, days[:1], ""),
        "numbers as labels": (list(range(12)), ["0.0", "01", "2"], "--categorical z"),
        "another case": (list("abcdefghijkl"), ["A", " b", "C"], ""),
        "True for 1": ([0, 1], [False, True], "--categorical z"),
        "1 for True": ([False, True], [0, 1], ""),
    }


@pytest.mark.slow
@pytest.mark.parametrize("case", second_file_cases())
def test_a_test_file_is_read_by_the_training_files_decisions(case):
    trained, tested, flags = second_file_cases()[case]
    table(z=trained * 3, y=list(range(len(trained))) * 3)
    table("test.csv", z=tested * 3, y=list(range(len(tested))) * 3)
    line = f"holdout data.csv DecisionTreeRegressor --target y --test-data test.csv {flags}"
    assert metric(report(f"{line} --metric mae"), "mae")["estimate"] == 0


def test_a_test_file_in_another_unit_is_refused():
    table(z=[f"{n} kg" for n in range(20)], y=range(20))
    table("test.csv", z=[f"{n} lb" for n in range(20)], y=range(20))
    refused("holdout data.csv Ridge --target y --test-data test.csv", "test.csv, line 2", "'0 lb'")


def test_the_training_file_settles_a_test_files_decimal_mark():
    write("data.csv", "z;y\n" + "".join(f"{1000 * n},5;{n}\n" for n in range(1, 9)))
    write("test.csv", "z;y\n2.001;2\n5.001;5\n")
    found = report("holdout data.csv LinearRegression --target y --test-data test.csv")
    assert metric(found, "mae")["estimate"] < 0.01


def test_two_rare_labels_in_the_first_row_are_no_header():
    usual = [f"c{row % 4}" for row in range(200)]
    table(y=["c18", *usual, "c19"], p=["c20", *usual[1:], "c0", "c21"])
    assert report("score data.csv --target y --pred p")["data"]["rows"] == 202
