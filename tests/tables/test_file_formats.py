"""Ordinary files in other layouts and formats give the result of a clean CSV."""

import gzip
import tracemalloc
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlwt
from harness import classes, metric, refused, report, table, values, write

from resample_cli.tables import files


@pytest.fixture
def frame():
    values(24, kind=np.tile(["p", "q", "r"], 8)).round(3).to_csv("data.csv", index=False)
    return pd.read_csv("data.csv")


def result(arguments):
    found = report(f"holdout {arguments} Ridge --target y")
    return found["data"]["rows"], metric(found, "mae")["estimate"], found["warnings"]


def lines():
    return Path("data.csv").read_text().splitlines()


def padded(frame):
    write("new.csv", "\n".join(line + ";;;" for line in lines()))
    return "new.csv"


def commented(frame):
    write("new.csv", "\n".join(["# Station 4, north; east", "# a, b, c, d", "#", *lines()]))
    return "new.csv"


def with_row_names(frame):
    frame.set_axis(map(str, range(1, 25))).to_csv("new.txt", sep=" ", quoting=2, index_label=False)
    return "new.txt --sep ' '"


def with_units(frame):
    write("new.csv", "\n".join([lines()[0], "cm,kg,,s", *lines()[1:]]))
    assert "--na" not in refused("holdout new.csv Ridge --target y", "second header", "line 2")
    return "new.csv --skip-line 2"


def with_lists(frame):
    frame.assign(tags=[f"[{n}, 2, 3, 4, 5, 6]" for n in range(24)]).to_csv(
        "new.tsv", sep="\t", index=False
    )
    return "new.tsv --drop tags"


def with_prose(frame):
    prose = [f"Well, case {n}, as told, {'went on, and on, ' * 400}" for n in range(24)]
    frame.assign(story=prose).to_csv("new.csv", sep=";", index=False)
    return "new.csv --drop story"


def with_literal_quotes(frame):
    notes = ['"Great', *(f'a {n}" disk' for n in range(23))]
    rows = zip(lines(), ["note", *notes], strict=True)
    write("new.tsv", "\n".join(f"{row},{note}".replace(",", "\t") for row, note in rows))
    refused("holdout new.tsv Ridge --target y", "line 2", "--no-quotes")
    return "new.tsv --no-quotes"


def zipped_by_macos(frame):
    with zipfile.ZipFile("new.zip", "w") as archive:
        archive.writestr("export/", "")
        archive.write("data.csv", "export/data.csv")
        archive.writestr("__MACOSX/export/._data.csv", b"\0\5")
    return "new.zip"


def on_the_second_sheet(frame):
    with pd.ExcelWriter("new.xlsx") as book:
        pd.DataFrame({"Notes": ["y is in euros", "see Data"]}).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="Data", index=False)
    assert report("holdout new.xlsx Ridge --target y")["data"]["sheets"] == {"new.xlsx": "Data"}
    refused("holdout new.xlsx Ridge --target y --sheet About", "no column 'y' in the sheet About")
    return "new.xlsx"


def as_xls(frame):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row, cells in enumerate([list(frame), *frame.to_numpy().tolist()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save("new.xls")
    return "new.xls"


def with_a_binary_column(frame):
    frame.assign(image=[bytes([255, n]) for n in range(24)]).to_parquet("new.parquet")
    return "new.parquet --drop image"


def as_arff(frame):
    head = ["% a comment", "@relation r", "@attribute a real", "@attribute b real"]
    head += ["@attribute kind {p,q,r}", "@attribute y real", "@data"]
    write("new.arff", "\n".join([*head, *lines()[1:]]))
    return "new.arff"


def as_json_lines(frame):
    frame.to_json("new.ndjson", orient="records", lines=True)
    return "new.ndjson"


def as_stata(frame):
    frame.to_stata("new.dta", write_index=False)
    return "new.dta"


def as_sas(frame):
    pyreadstat.write_xport(frame, "new.xpt", file_format_version=5)
    return "new.xpt"


def as_spss(frame):
    pyreadstat.write_sav(frame, "new.sav")
    return "new.sav"


@pytest.mark.slow
@pytest.mark.parametrize(
    "save",
    [
        padded, commented, with_row_names, with_units, with_lists, with_prose, with_literal_quotes,
        zipped_by_macos, on_the_second_sheet, as_xls, with_a_binary_column, as_arff, as_json_lines,
        as_stata, as_sas, as_spss,
    ],
)  # fmt: skip
def test_it_gives_the_result_of_a_clean_file(frame, save):
    _, error, warnings = result("data.csv")
    assert result(save(frame)) == (24, pytest.approx(error), warnings)


@pytest.mark.parametrize(
    ("save", "name"),
    [(as_stata, "Stata"), (as_spss, "SPSS"), (as_xls, "Excel"), (as_json_lines, "JSON Lines")],
)
def test_a_format_under_another_extension_is_named(frame, save, name):
    Path(save(frame)).rename("other.csv")
    message = refused("holdout other.csv Ridge --target y", name)
    assert "--encoding" not in message and "--no-header" not in message


def test_a_model_given_as_data_is_named():
    joblib.dump({"weights": np.ones(3)}, "model.joblib")
    refused("holdout model.joblib Ridge --target y", "a saved model")


def test_the_last_day_of_the_calendar_and_spreadsheet_errors_are_read():
    until = ["9999-12-31", *pd.date_range("2020-01-01", periods=79).astype(str)]
    values(until=until, c=["#REF!", "#NAME?", *np.linspace(0, 1, 78)])
    data = report("holdout data.csv Ridge --target y")["data"]
    assert (data["dates"], data["missing"]) == (["until"], {"c": 2})


def test_a_real_last_row_named_average_can_be_kept():
    values(rating=[*np.tile(["good", "poor"], 39), "good", "average"])
    refused("holdout data.csv Ridge --target y", "line 81", "--keep-last-row")
    assert result("data.csv --keep-last-row")[0] == 80


def test_a_file_that_expands_past_the_memory_at_hand_is_refused(monkeypatch):
    monkeypatch.setattr(files, "memory_at_hand", lambda: 2**26)
    Path("big.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 2**20) * 1_000)
    with zipfile.ZipFile("big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("big.csv", b"1,2\n" * 2**22)
    for name in ("big.csv.gz", "big.zip"):
        refused(f"holdout {name} Ridge --target y", "expands to more than 8 MB")


@pytest.mark.slow
def test_one_long_label_takes_memory_only_once():
    frame = classes(5_000)
    frame.loc[:9, "y"] = "x" * 20_000
    frame.to_csv("data.csv", index=False)
    tracemalloc.start()
    report("holdout data.csv DecisionTreeClassifier --target y")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


def test_the_limit_on_predictions_counts_the_classes():
    table(a=np.arange(10_000) % 97 / 7, y=np.arange(10_000) % 1_000)
    line = "cv data.csv LogisticRegression --target y --metric log_loss --repeats 25"
    refused(line, "each of the 1,000 classes")
