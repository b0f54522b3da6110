"""Tables whose preparation flatters a model, each beside its sound twin."""

import numpy as np
import pandas as pd
import pytest
from harness import classes, refused, report, table, values, warning
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.preprocessing import StandardScaler


@pytest.mark.parametrize("average", ["mean", "median"])
def test_gaps_that_were_filled_by_class_are_a_leak(average):
    frame = classes(600)
    known = frame.a.where(frame.b < 0.5)
    line = "cv data.csv GaussianNB --target y --repeats 1 --require 'roc_auc >= 0.7'"
    table(a=known.fillna(known.groupby(frame.y).transform(average)), y=frame.y)
    assert "each class's average" in warning(report(line, code=1), "leakage")
    table(a=known.fillna(known.agg(average)), y=frame.y)
    report(line)


def test_a_ratio_to_the_median_of_a_category_is_a_leak():
    rng = np.random.default_rng(0)
    town, area = rng.integers(0, 8, 400), rng.gamma(9, 10, 400).round()
    price = pd.Series((1 + town) * area * rng.lognormal(0, 0.2, 400)).round()
    ratio = (price / price.groupby(town).transform("median")).round(3)
    line = "cv data.csv Ridge --target y --repeats 1"
    table(town=[f"t{one}" for one in town], area=area, ratio=ratio, y=price)
    assert "a product or a ratio of 'town' and 'ratio'" in warning(report(line), "leakage")
    table(town=[f"t{one}" for one in town], area=area, y=price)
    assert not warning(report(line), "leakage")


def test_an_age_that_is_all_that_is_left_of_a_patient_shows_the_group():
    rng = np.random.default_rng(0)
    age = np.repeat(rng.uniform(30, 80, 150).round(3), 4)
    line = "cv data.csv GaussianNB --target y --repeats 1"
    table(age=age, lab=rng.normal(size=600), y=np.repeat(rng.integers(0, 2, 150), 4))
    assert "'age' looks like a repeated subject" in warning(report(line), "possible-group")
    table(age=age, lab=rng.normal(size=600), y=age + rng.normal(0, 5, 600) > 55)
    assert not warning(report(line), "possible-group")


def test_a_join_that_doubled_one_class_is_a_doubt():
    frame = classes(600, labels=(0, 1))
    frame = frame.assign(p=expit(2 * frame.a))[["y", "p"]]
    line = "score data.csv --target y --proba p --require 'precision >= 0.7'"
    pd.concat([frame, frame[frame.y == 1]]).to_csv("data.csv", index=False)
    assert "of the class '1' has a copy" in warning(report(line, code=1), "duplicate-rows")
    # The leaves of a tree repeat too.
    leaves = frame.p.groupby(pd.qcut(frame.p, 60)).transform("mean")
    frame.assign(p=leaves).to_csv("data.csv", index=False)
    report(f"{line} --ignore uneven-weights")


def test_failed_calls_that_got_the_best_mark_are_a_doubt():
    is_right, has_failed = np.arange(300) % 3 > 0, np.arange(300) % 7 == 0
    errors = np.where(has_failed, "judge timeout", "")
    line = "score data.csv --id item --value correct --require 'mean >= 0.5'"
    table(item=range(300), correct=is_right | has_failed, error=errors)
    assert "43 items" in warning(report(line, code=1), "possible-missing")
    table(item=range(300), correct=is_right & ~has_failed, error=errors)
    report(line)


def test_sorted_predictions_beside_a_sorted_target_with_ties_are_a_leak():
    frame = values(600)
    truth, said = frame.y.round(1), 20 + 2 * frame.a
    order = np.lexsort((frame.b, truth))
    line = "score data.csv --target y --pred p --require 'mae < 1'"
    by_rank = np.sort(said)[truth.rank(method="first").astype(int) - 1]
    table(y=truth.to_numpy()[order], p=by_rank[order])
    assert "sorted by the target" in warning(report(line, code=1), "leakage")
    table(y=truth.to_numpy()[order], p=said.to_numpy()[order])
    report(line)


def test_beside_rules_a_metric_that_is_not_shown_gives_no_warning():
    frame = values(400)
    frame.loc[:1, "y"] += [40, 55]
    frame.to_csv("data.csv", index=False)
    line = "cv data.csv Ridge --target y --repeats 1"
    assert "rmse" in warning(report(line), "dominated-loss")
    assert "rmse" not in warning(report(f"{line} --require 'median_ae < 1'"), "dominated-loss")


def test_a_column_that_is_wiped_after_the_event_is_a_leak():
    frame = classes(600, labels=(0, 1))
    line = "cv data.csv GaussianNB --target y --repeats 1"
    table(a=frame.a.mask((frame.y == 1) & (frame.b > 0)), y=frame.y)
    assert "blank almost only in rows of the class '1'" in warning(report(line), "leakage")
    table(a=frame.a.mask(frame.b > 0), y=frame.y)
    assert not report(line)["warnings"]


def test_a_truth_and_a_prediction_whose_names_are_swapped_are_a_stop():
    frame = classes(200, labels=(0, 1))
    table(y_true=frame.y, y_pred=(frame.a > 0) * 1)
    refused("score data.csv --target y_pred --pred y_true", "seem to be swapped")
    report("score data.csv --target y_true --pred y_pred")


def test_columns_that_were_sorted_apart_are_a_leak_also_after_a_shuffle():
    frame = values(400)
    said, line = 20 + 1.5 * frame.a, "score data.csv --target y --pred p --require 'mae < 1.1'"
    table(y=frame.y, p=np.sort(said)[frame.y.rank().astype(int) - 1])
    assert "every pair of rows" in warning(report(line, code=1), "leakage")
    table(y=frame.y, p=said)
    report(line)


def test_a_group_does_not_excuse_copies_of_the_easy_rows():
    frame = classes(600, labels=(0, 1))
    frame = frame.assign(p=expit(2 * frame.a), case=range(600))[["case", "y", "p"]]
    line = "score data.csv --target y --proba p --require 'accuracy >= 0.7'"
    pd.concat([frame, *[frame[frame.p.round() == frame.y]] * 2]).to_csv("data.csv", index=False)
    assert "are copies" in warning(report(f"{line} --group case", code=1), "duplicate-rows")
    pd.concat([frame, frame[::3]]).to_csv("data.csv", index=False)
    report(f"{line} --group case")


def test_right_and_wrong_with_some_marks_of_five_is_a_stop():
    marks = np.where(np.arange(200) < 10, 5, np.arange(200) % 2)
    table(item=range(200), correct=marks, points=marks)
    refused("score data.csv --id item --value correct", "goes up to 5")
    report("score data.csv --id item --value points")


def test_empty_responses_that_got_the_best_mark_are_a_doubt():
    is_right, is_empty = np.arange(300) % 3 > 0, np.arange(300) % 7 == 0
    responses = np.where(is_empty, "", "Some words.")
    line = "score data.csv --id item --value correct --require 'mean >= 0.5'"
    table(item=range(300), correct=is_right | is_empty, response=responses)
    assert "an empty response" in warning(report(line, code=1), "possible-missing")
    table(item=range(300), correct=is_right & ~is_empty, response=responses)
    report(line)
    table(item=range(300), correct=is_right | is_empty, response=responses, expected=responses)
    report(line)


def test_a_run_that_a_join_left_with_only_relevant_documents_is_a_leak():
    rng = np.random.default_rng(0)
    lines = pd.DataFrame({"q": np.repeat(range(60), 30), "zero": 0, "d": np.tile(range(30), 60)})
    grades = rng.integers(0, 3, 1800)
    lines.assign(grade=grades).to_csv("qrels", sep=" ", header=False, index=False)
    run = lines.assign(zero="Q0", rank=0, score=grades + rng.normal(0, 2, 1800), tag="t")
    run.to_csv("old.run", sep=" ", header=False, index=False)
    line = "score old.run new.run --truth qrels --require 'new.ndcg@5 >= old.ndcg@5 - 0.1'"
    run[grades > 0].to_csv("new.run", sep=" ", header=False, index=False)
    assert "nothing but relevant" in warning(report(line, code=1), "leakage")
    run[run.score > 0].to_csv("new.run", sep=" ", header=False, index=False)
    report(line)


@pytest.mark.parametrize("flags", ["", "--id item"])
def test_failed_calls_that_fell_back_to_the_truth_are_a_leak(flags):
    frame = classes(300)
    said, has_failed = np.where(frame.a > 0, "yes", "no"), np.arange(300) % 3 == 0
    columns = {"item": range(300), "y": frame.y, "error": np.where(has_failed, "Timeout", "")}
    line = f"score data.csv --target y --pred p {flags} --require 'accuracy >= 0.7'"
    table(**columns, p=np.where(has_failed, frame.y, said))
    assert "100 rows of 'p' have a failed or skipped call" in warning(
        report(line, code=1), "leakage"
    )
    table(**columns, p=said)
    report(line)


def test_intervals_that_are_centred_on_the_truth_are_a_leak():
    frame = values(300)
    said = 20 + 2 * frame.a
    line = "score data.csv --target y --pred p --low low --high high --require "
    line += "'coverage(level=0.8) >= 0.7'"
    table(y=frame.y, p=said, low=frame.y - 1.3, high=frame.y + 1.3)
    assert "centred on the truth" in warning(report(line, code=1), "leakage")
    table(y=frame.y, p=said, low=said - 1.3, high=said + 1.3)
    report(line)


def test_a_baseline_that_a_join_left_at_zero_here_and_there_is_a_doubt():
    frame = values(400)
    old, new = 20 + 2 * frame.a, 20 + frame.a
    line = "score data.csv --target y --pred old --pred new --require 'new.mae <= old.mae'"
    table(y=frame.y, old=old.mask(frame.b > 0.8, 0), new=new)
    assert "where the target is never 0" in warning(report(line, code=1), "broken-baseline")
    table(y=frame.y, old=old, new=new)
    assert not report(line, code=1)["warnings"]


def test_seconds_beside_milliseconds_are_a_stop():
    latency = np.random.default_rng(0).lognormal(7, 0.3, 200)
    line = "score old.csv new.csv --id item --value latency:lower"
    table("old.csv", item=range(200), latency=latency)
    table("new.csv", item=range(200), latency=2 * latency / 1000)
    refused(line, "Write both in one unit")
    table("new.csv", item=range(200), latency=latency / 10)
    report(line)


@pytest.mark.parametrize("noise", [0, 1])
def test_a_total_that_is_a_price_less_its_discount_is_a_leak(noise):
    price, discount, other = np.random.default_rng(0).uniform(0.1, 0.6, (3, 300))
    table(price=price * 90, discount=discount, y=price * 90 * (1 - discount) + noise * other * 20)
    found = warning(report("cv data.csv Ridge --target y"), "leakage")
    assert ("'price' times a weighted sum of 'discount'" in found) == (not noise)


def test_marks_that_carry_the_best_try_forward_are_a_doubt():
    marks = (np.random.default_rng(0).random((100, 4)) < 0.4).astype(int)
    line = "score data.csv --id item --try-column try --value correct --require 'correct >= 0.3'"
    keys = {"item": np.repeat(range(100), 4), "try": np.tile(range(4), 100)}
    table(**keys, correct=np.maximum.accumulate(marks, axis=1).ravel())
    assert "never falls" in warning(report(line, code=1), "unequal-tries")
    table(**keys, correct=marks.ravel())
    report(line)


def test_seconds_and_milliseconds_in_one_file_are_a_stop():
    latency, is_later = np.random.default_rng(0).lognormal(7, 0.3, 200), np.arange(200) > 120
    table(latency=np.where(is_later, latency / 1000, latency))
    refused("score data.csv --value latency:lower", "in some rows")
    table(latency=np.where(is_later, latency / 50, latency))
    report("score data.csv --value latency:lower")


def test_a_copy_of_the_old_run_is_told_from_an_unchanged_model_by_its_timings():
    latency = np.random.default_rng(0).lognormal(7, 0.3, (2, 400))
    marks = {"item": range(400), "correct": np.arange(400) % 3 > 0}
    line = "score old.csv new.csv --id item --value correct "
    line += "--require 'new.correct >= old.correct - 0.05'"
    table("old.csv", **marks, latency_ms=latency[0])
    table("new.csv", **marks, latency_ms=latency[0])
    assert "new.csv is a copy of old.csv" in warning(report(line, code=1), "shared-code")
    table("new.csv", **marks, latency_ms=latency[1])
    report(line)


def test_zeros_that_fill_up_the_last_batch_are_a_doubt():
    frame, zeros = values(300), np.zeros(84)
    line = "score data.csv --target y --pred p --require 'mae <= 5'"
    padded = table(y=[*frame.y, *zeros], p=[*20 + 2 * frame.a, *zeros])
    assert "The last 84 rows" in warning(report(line, code=1), "duplicate-rows")
    padded.sample(frac=1, random_state=0).to_csv("data.csv", index=False)
    report(line)


@pytest.mark.parametrize(
    ("column", "words"),
    [("label_source", ("model", "person")), ("is_pseudo_label", (1, 0)), ("reviewed", (0, 1))],
)
def test_targets_that_the_model_wrote_are_a_leak(column, words):
    frame = classes(400)
    said, is_filled = np.where(frame.a > 0, "yes", "no"), np.arange(400) % 3 == 0
    line = "score data.csv --target y --pred p --require 'accuracy >= 0.6'"
    source = {column: np.where(is_filled, *words)}
    table(y=np.where(is_filled, said, frame.y), p=said, **source)
    assert "its own predictions" in warning(report(line, code=1), "leakage")
    table(y=frame.y, p=said, **source)
    report(line)


def test_corrected_labels_that_all_favour_the_model_are_a_leak():
    frame = classes(1500)
    said, is_reviewed = np.where(frame.a > 0, "yes", "no"), np.arange(1500) % 3 == 0
    line = "score run.csv --truth truth.csv --id item --target y --pred p "
    line += "--require 'accuracy >= 0.6'"
    table("run.csv", item=range(1500), y=frame.y, p=said)
    table("truth.csv", item=range(1500), y=np.where(is_reviewed, said, frame.y))
    assert "it is what 'p' predicts" in warning(report(line, code=1), "leakage")
    was_wrong = np.arange(1500) % 7 == 0
    table("run.csv", item=range(1500), y=np.where(was_wrong, "no", frame.y), p=said)
    table("truth.csv", item=range(1500), y=frame.y)
    report(line)


def shops(count, days):
    rng = np.random.default_rng(0)
    sales = 100 + rng.normal(size=(count, days)).cumsum(axis=1) + rng.normal(0, 8, (count, days))
    shop, day = np.divmod(np.arange(count * days), days)
    return pd.DataFrame({"shop": shop, "day": day, "y": sales.ravel().round(1)})


WINDOWS = {
    "trailing": lambda sales: sales.rolling(7, min_periods=1).mean(),
    "centred": lambda sales: sales.rolling(3, min_periods=1, center=True).mean(),
    "highest": lambda sales: sales.rolling(3, min_periods=1).max(),
    "median": lambda sales: sales.rolling(5).median(),
    "exponential": lambda sales: sales.ewm(span=5, adjust=False).mean(),
}


@pytest.mark.parametrize("window", WINDOWS.values(), ids=WINDOWS)
@pytest.mark.parametrize(("count", "days"), [(1, 400), (20, 30)])
@pytest.mark.parametrize("command", ["cv data.csv Ridge", "score data.csv --pred mean"])
def test_a_window_of_the_target_that_was_not_shifted_is_a_leak(window, count, days, command):
    frame = shops(count, days)
    line = f"{command} --target y --time day {'--group shop' * (count > 1)}"
    for shift in (0, 2):
        means = frame.groupby("shop").y.transform(lambda own, by=shift: window(own).shift(by))
        frame.assign(mean=means.round(2)).dropna().to_csv("data.csv", index=False)
        assert ("a window of the target" in warning(report(line), "leakage")) == (shift == 0)


@pytest.mark.parametrize(
    ("band", "evidence"),
    [
        (lambda f: f.y > f.y.median(), "cuts the target into"),
        (lambda f: pd.qcut(f.y, 3, ["low", "mid", "high"]), "cuts the target into"),
        (lambda f: pd.qcut(f.y / f.area, 5, labels=False), "the target ÷ 'area'"),
        (lambda f: f.y < f.asked - 20_000, "the target − 'asked'"),
        (lambda f: pd.qcut(f.asked / f.area, 5, labels=False), None),
        (lambda f: pd.qcut(f.area, 5, labels=False), None),
    ],
    ids=["dear", "class", "per area", "a bargain", "of the asking price", "of the area"],
)
def test_a_band_of_the_target_is_a_leak(band, evidence):
    rng = np.random.default_rng(0)
    area = rng.gamma(9, 10, 600).round()
    worth = 3000 * area * rng.lognormal(0, 0.2, 600)
    asked, y = (worth * rng.lognormal(0, 0.15, (2, 600))).round()
    frame = pd.DataFrame({"area": area, "asked": asked, "y": y})
    table(band=band(frame), **frame)
    found = warning(report("cv data.csv Ridge --target y --dry-run"), "leakage")
    assert evidence in found if evidence else not found


def test_a_week_is_no_band_of_a_small_target_less_that_week():
    rng = np.random.default_rng(0)
    table(week=rng.integers(0, 40, 800), y=rng.random(800))
    assert not warning(report("cv data.csv Ridge --target y --dry-run"), "leakage")


def test_a_few_rare_categories_are_no_bands():
    rng = np.random.default_rng(0)
    area, y = rng.gamma(9, 10, (2, 600))
    kind = np.where(y / area < np.quantile(y / area, 0.005), "rare", "usual")
    table(kind=kind, area=area, y=y)
    assert not warning(report("cv data.csv Ridge --target y --dry-run"), "leakage")


def test_neither_two_species_nor_the_years_of_a_rising_total_are_bands():
    rng, line = np.random.default_rng(0), "cv data.csv Ridge --target y --dry-run"
    species = rng.integers(0, 2, 200)
    frame = table(species=species, x=rng.normal(size=200), y=6 * species + rng.normal(size=200))
    assert frame.y[species == 0].max() < frame.y[species == 1].min()
    assert not warning(report(line), "leakage")
    table(year=np.arange(200) // 50, x=rng.normal(size=200), y=rng.random(200).cumsum())
    assert not warning(report(line), "leakage")


@pytest.mark.parametrize("has_classes", [False, True])
@pytest.mark.parametrize("is_leak", [False, True])
def test_an_imputer_that_was_given_the_target_leaks_it(has_classes, is_leak):
    frame = (classes(600, labels=(0, 1)) if has_classes else values(600)).round(1)
    gaps = np.random.default_rng(1).random((2, 600))
    frame = frame.assign(a=frame.a.where(gaps[0] > 0.3), b=frame.b.where(gaps[1] > 0.1))
    given = ["a", "b", "y"] if is_leak else ["a", "b"]
    frame[given] = IterativeImputer(max_iter=50).fit_transform(frame[given])
    table(**frame)
    model = "GaussianNB" if has_classes else "Ridge"
    found = warning(report(f"cv data.csv {model} --target y --dry-run"), "leakage")
    assert ("'a' seems to have gaps" in found) == is_leak
    assert is_leak or not found


@pytest.mark.parametrize("decimals", [2, 12])
def test_a_price_per_unit_is_a_leak_also_without_its_unit(decimals):
    rng = np.random.default_rng(0)
    area = rng.integers(600, 3000, 400)
    price = (area * rng.lognormal(5.5, 0.3, 400)).round(-2)
    table(rooms=area // 500, per_foot=(price / area).round(decimals), y=price)
    found = report("cv data.csv Ridge --target y --repeats 1 --require 'r2 >= 0.5'", code=1)
    assert "'per_foot' is the target divided by a whole number" in warning(found, "leakage")


@pytest.mark.parametrize("kind, decimals", [("float64", 2), ("float64", 0), ("float32", 2)])
def test_a_list_price_is_no_leak_of_the_value_of_an_order(kind, decimals):
    rng = np.random.default_rng(0)
    price = rng.lognormal(4, 0.5, 400).round(2)
    total = (price * rng.integers(1, 400, 400)).round(decimals)
    table(price=price.astype(kind).astype(float), y=total)
    assert not warning(report("cv data.csv Ridge --target y --repeats 1"), "leakage")


@pytest.mark.parametrize("is_leak", [True, False])
def test_components_of_a_table_that_held_the_class_are_a_leak(is_leak):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(600, 8))
    event = features[:, 0] + rng.normal(size=600) > 0
    features[:, 1:4] += features[:, :1]
    given = np.column_stack([features, event]) if is_leak else features
    parts = PCA().fit_transform(StandardScaler().fit_transform(given))
    table(**{f"pc{place}": part for place, part in enumerate(parts.T)}, y=event)
    line = "cv data.csv KNeighborsClassifier --target y --repeats 1 --require 'roc_auc >= 0.6'"
    found = report(line, code=int(is_leak))
    assert ("a weighted sum of it and other columns" in warning(found, "leakage")) == is_leak


@pytest.mark.parametrize(
    ("rate", "elsewhere", "is_leak"),
    [(0.004, 0, True), (0.2, 1, True), (0.9, 1, False), (5, 1, False)],
    ids=["a tax", "a filled gap", "a markup", "a tip"],
)
def test_a_fixed_rate_of_the_target_in_some_rows_is_a_leak(rate, elsewhere, is_leak):
    rng = np.random.default_rng(0)
    price = rng.lognormal(12, 0.4, 600).round(-2)
    others = elsewhere * rate * price * rng.lognormal(0, 0.5, 600)
    table(part=np.where(rng.random(600) < 0.3, rate * price, others).round(), y=price)
    found = warning(report("cv data.csv Ridge --target y --repeats 1"), "leakage")
    assert (f"'part' is {rate} times the target" in found) == is_leak


def test_a_few_usual_quantities_are_no_fixed_rate():
    rng = np.random.default_rng(0)
    price = rng.lognormal(4, 0.5, 600).round(2)
    table(price=price, y=(price * rng.choice([3, 6, 12], 600, p=[0.5, 0.3, 0.2])).round(2))
    assert not warning(report("cv data.csv Ridge --target y --repeats 1"), "leakage")


@pytest.mark.parametrize("order", [["area", "log_rate"], ["log_rate", "area"]])
def test_a_leak_of_two_columns_never_advises_to_drop_the_sound_one(order):
    rng = np.random.default_rng(0)
    area = rng.integers(600, 3000, 1200)
    price = (area * rng.lognormal(5.5, 0.3, 1200)).round(-2)
    columns = {"area": area, "log_rate": np.log(price / area).round(2)}
    table(**{name: columns[name] for name in order}, y=price)
    found = warning(report("cv data.csv Ridge --target y --repeats 1"), "leakage")
    assert all(f"'{name}'" in found for name in order) and "--drop" not in found


@pytest.mark.parametrize(("noise", "is_leak"), [(0, True), (0.1, False)])
def test_a_rounded_ratio_to_the_target_is_a_leak(noise, is_leak):
    rng = np.random.default_rng(0)
    income = rng.gamma(5, 8, 600).round(3)
    savings = (rng.normal(1, 4, 600) * (rng.random(600) < 0.8)).round(3)
    estimate = income * rng.lognormal(0, noise, 600)
    table(savings=savings, ratio=(savings / estimate).round(2), y=income)
    found = report("cv data.csv Ridge --target y --dry-run")
    assert ("'savings' ÷ the target" in warning(found, "leakage")) == is_leak


@pytest.mark.parametrize("of_target", [True, False])
def test_a_z_score_of_the_target_within_a_few_segments_is_a_leak(of_target):
    rng = np.random.default_rng(0)
    segment = rng.choice(list("abcd"), 600)
    usual = pd.Series(rng.lognormal(0, 0.3, 600) * (1 + np.searchsorted(list("abcd"), segment)))
    price = usual * rng.lognormal(0, 0.1, 600)
    by_segment = (price if of_target else usual).groupby(segment)
    z = by_segment.transform(lambda own: (own - own.mean()) / own.std())
    table(segment=segment, z=z, y=price)
    assert bool(warning(report("cv data.csv Ridge --target y --dry-run"), "leakage")) == of_target
