"""Labels and ids keep their meaning, in whichever file and type they come."""

import numpy as np
import pandas as pd
import pytest
from harness import metric, refused, report, table

import resample_cli

# The true labels, and what only the new model says at times.
LABELS = {
    "codes": (["250", "401.9", "007", "V58"], "V58"),
    "flags": (["0", "1"], "ERROR"),
    "long codes": ([str(2**60 + number) for number in range(3)], str(2**60)),
}


def write_as(name, **columns):
    frame = pd.DataFrame(columns).rename_axis("id").reset_index()
    if name.endswith(".csv"):
        frame.to_csv(name, index=False)
    else:
        frame.to_parquet(name)


@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.parametrize("others", [4, 100])
def test_a_model_whose_labels_are_all_numbers_keeps_them_in_a_join(kind, others):
    rng, (labels, extra) = np.random.default_rng(0), LABELS[kind]
    y = rng.choice(labels, 400)
    old = np.where((rng.random(400) < 0.9) & (y != "V58"), y, labels[0])
    new = np.where(np.arange(400) < others, extra, y)
    write_as("old.csv", y=y, p=old)
    write_as("new.csv", y=y, p=new)
    found = report("score old=old.csv new=new.csv --id id --target y --pred p --metric accuracy")
    for name, said in (("old", old), ("new", new)):
        assert metric(found, "accuracy", name)["estimate"] == pytest.approx(np.mean(said == y))


def test_a_column_of_floats_matches_codes_among_words():
    y = np.tile(["250", "401.9", "V58"], 30)
    write_as("data.parquet", y=y, p=np.tile([250, 401.9, 250], 30))
    found = report("score data.parquet --target y --pred p --metric accuracy")
    assert metric(found, "accuracy")["estimate"] == pytest.approx(2 / 3)


def rows_by_subgroup(cells):
    table(s=np.repeat(cells, [60, 40, 20]), ok=np.arange(120) % 2)
    slices = report("score data.csv --value ok --by s")["models"]["ok"]["slices"]
    return sorted(one["rows"] for one in slices.values())


@pytest.mark.parametrize("word", ["None", "-", ""])
def test_a_word_for_nothing_merges_no_versions(word):
    assert rows_by_subgroup(["3.1", "3.10", word]) == [20, 40, 60]


def test_blanks_stay_a_subgroup_beside_the_word_for_them():
    assert rows_by_subgroup(["a", "(missing)", ""]) == [20, 40, 60]


def with_probabilities(labels):
    chances = np.random.default_rng(0).dirichlet([1, 1, 1], 90)
    columns = {f"p_{label}": chances[:, place] for place, label in enumerate(labels)}
    table(y=np.tile(labels, 30), **columns)
    return np.mean(chances.argmax(axis=1) == np.arange(90) % 3)


def test_a_column_of_probabilities_may_be_named_as_its_class_is_written():
    line = "score data.csv --target y --proba-prefix p_ --metric accuracy"
    expected = with_probabilities(["01", "02", "10"])
    assert metric(report(line), "accuracy")["estimate"] == pytest.approx(expected)
    with_probabilities(["1.1", "1.10", "2.1"])
    refused(line, "cannot be classes")


def test_an_id_keeps_its_plus():
    frame = pd.DataFrame({"id": [f"+4915{n}" for n in range(100, 160)], "ok": np.arange(60) % 2})
    frame.to_csv("old.csv", index=False)
    frame.to_parquet("new.parquet")
    assert report("score old=old.csv new=new.parquet --id id --value ok")["data"]["items"] == 60


def test_a_data_set_that_is_named_na_does_not_break_rank():
    rng = np.random.default_rng(0)
    table(dataset=[*"abcdef", "NA", "g"], old=rng.random(8), new=rng.random(8))
    assert report("rank data.csv --rows datasets")["data"]["rows"] == 8


def test_a_frame_may_have_arrows_numbers():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"id": 2**60 + np.arange(60), "ok": rng.random(60), "size": rng.random(60)}
    )
    frame["count"] = rng.integers(0, 30, 60, np.uint8)
    arrow = frame.convert_dtypes(dtype_backend="pyarrow")
    first, second = (resample_cli.score(one, id="id", value="ok") for one in (frame, arrow))
    assert first.models["ok"].metrics == second.models["ok"].metrics


def test_ids_with_a_plus_may_lie_anywhere_in_a_file():
    ids = [f"{'+' * (number < 100)}{number + 1}" for number in range(400)]
    frame = pd.DataFrame({"id": ids, "ok": np.arange(400) % 2})
    frame.to_csv("old.csv", index=False)
    frame[::-1].to_csv("new.csv", index=False)
    assert report("score old=old.csv new=new.csv --id id --value ok")["data"]["items"] == 400


def test_a_stray_word_in_a_regression_is_named_with_its_own_file():
    y = np.arange(200) % 5
    write_as("old.csv", y=y, p=y[::-1])
    write_as("new.csv", y=y, p=["ERROR", *y[1:]])
    refused("score old=old.csv new=new.csv --id id --target y --pred p --metric mae", "new.csv")
