"""Tables that were cleaned with the help of the target, each beside one that was not."""

import numpy as np
import pandas as pd
import pytest
from harness import doubt_codes, report, table, warning, write
from scipy.special import expit


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("keys", [["job", "y"], ["job"]])
def test_gaps_that_were_filled_by_class_and_category(rng, keys):
    frame = pd.DataFrame({"job": rng.choice(list("abc"), 2_000), "y": rng.integers(0, 2, 2_000)})
    income = pd.Series(rng.normal(100, 15, 2_000).round()).mask(rng.random(2_000) < 0.2)
    averages = income.groupby([frame[key] for key in keys]).transform("mean")
    frame.assign(income=income.fillna(averages)).to_csv("data.csv", index=False)
    found = report("cv data.csv LogisticRegression --target y --dry-run")
    assert ("each class's average" in warning(found, "leakage")) == ("y" in keys)


@pytest.mark.parametrize(("worst", "modesty"), [(0.8, 1), (1, 1), (1, 3), (1, 10)])
def test_the_worst_errors_were_removed_or_the_model_is_modest(rng, worst, modesty):
    logits = rng.normal(-1, 1.3, 3_000)
    y, p = (rng.random(3_000) < expit(modesty * logits)).astype(int), expit(logits)
    is_kept = np.abs(y - p) < worst
    table(y=y[is_kept], p=p[is_kept])
    found = report("score data.csv --target y --proba p")
    assert ("probability of 0.80, and never" in warning(found, "unequal-selection")) == (worst < 1)
    assert worst < 1 or not warning(found, "unequal-selection")


RELATIVE = {
    "difference": lambda values, by_area: values - by_area.transform("mean"),
    "rounded ratio": lambda values, by_area: (values / by_area.transform("median")).round(1),
    "rank": lambda values, by_area: by_area.rank(),
}


@pytest.mark.parametrize("column", ["y", "size"])
@pytest.mark.parametrize("relative", RELATIVE)
def test_a_price_relative_to_the_others_of_its_area(rng, relative, column):
    area = rng.integers(90, size=900)
    frame = pd.DataFrame({"income": rng.normal(size=90)[area], "size": rng.gamma(9, 10, 900)})
    frame["y"] = (frame["size"] * rng.lognormal(7 + frame["income"] / 4, 0.3)).round()
    frame["relative"] = RELATIVE[relative](frame[column], frame[column].groupby(area))
    frame.to_csv("data.csv", index=False)
    said = warning(report("cv data.csv Ridge --target y --dry-run"), "leakage")
    assert ("rows of each 'income' in the order" in said) == (column == "y")


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_children_only_grow(rng, is_shuffled):
    child, age = np.repeat(range(40), 12), np.tile(range(12), 40)
    birth = rng.normal(50, 3, 40)[child]
    height = birth + rng.normal(6, 1.5, 40)[child] * age + rng.normal(0, 0.3, 480)
    frame = pd.DataFrame({"child": child, "age": age, "birth": birth, "y": height})
    (frame.sample(frac=1, random_state=0) if is_shuffled else frame).to_csv("data.csv", index=False)
    roles = "--group child" if is_shuffled else "--drop child"
    assert not warning(report(f"cv data.csv Ridge --target y {roles} --dry-run"), "leakage")


@pytest.mark.parametrize(
    ("kept", "metric", "is_doubted"),
    [(0.25, "precision", True), (0.25, "roc_auc", False), (0.7, "precision", False)],
)
def test_a_test_file_that_lacks_many_negatives(rng, kept, metric, is_doubted):
    y = (rng.random(4_000) < 0.1).astype(int)
    frame = pd.DataFrame({"a": 2 * y + rng.normal(size=4_000), "y": y})
    frame[:2_000].to_csv("data.csv", index=False)
    frame[(y == 1) | (rng.random(4_000) < kept)].loc[2_000:].to_csv("test.csv", index=False)
    found = report(f"holdout data.csv GaussianNB --target y --test-data test.csv --metric {metric}")
    assert ("of the training rows" in warning(found, "uneven-weights")) == is_doubted


@pytest.mark.parametrize("margin", [0, 0.35])
def test_abstentions_where_few_positives_are_left(rng, margin):
    p = expit(rng.normal(-1.5, 2, 1_500))
    frame = pd.DataFrame({"y": (rng.random(1_500) < p).astype(int), "p": p})
    frame[np.abs(p - 0.5) > margin].to_csv("data.csv", index=False)
    found = report("score data.csv --target y --proba p")
    assert ("between 0.15 and 0.85" in warning(found, "unequal-selection")) == bool(margin)


@pytest.mark.parametrize("coldest", [[-11, -9, -6], [-9, -9, -9]])
def test_a_few_cold_days_are_no_codes(rng, coldest):
    y = np.append(rng.uniform(1, 93, 2_000).round(1), coldest)
    table(y=y, p=y + rng.normal(0, 5, len(y)))
    said = warning(report("score data.csv --target y --pred p"), "possible-missing")
    assert bool(said) == (coldest[0] == -9)


@pytest.mark.parametrize("target_of", ["customer", "purchase"])
def test_a_join_that_repeats_each_customer_for_each_purchase(rng, target_of):
    customers = pd.DataFrame(rng.integers(300, size=(500, 7)), columns=list("abcdefg"))
    customers["y"] = rng.integers(2, size=500)
    joined = customers.sample(1_800, replace=True, random_state=0)
    joined[list("stuv")] = rng.normal(size=(1_800, 4))
    if target_of == "purchase":
        joined["y"] = rng.integers(2, size=1_800)
    joined.to_csv("data.csv", index=False)
    said = warning(report("cv data.csv GaussianNB --target y --dry-run"), "duplicate-rows")
    assert ("agree in 7 columns" in said) == (target_of == "customer")


@pytest.mark.parametrize("way", ["typed", "raw"])
@pytest.mark.parametrize(
    ("of_bad", "of_good", "evidence"),
    [
        (["legal", "sold", "lost", "open", "open"], ["repaid", "open"], "almost only in"),
        ([None], ["repaid", "repaid", None], "is filled only in"),
        (["open"], ["secured", "open"], ""),
    ],
)
def test_a_status_that_is_set_after_the_outcome(rng, of_bad, of_good, evidence, way):
    is_bad = rng.random(2_000) < 0.3
    status = np.where(is_bad, rng.choice(of_bad, 2_000), rng.choice(of_good, 2_000))
    table(a=rng.normal(size=2_000), status=status, y=is_bad.astype(int))
    write("team.py", "from sklearn.naive_bayes import GaussianNB\ndef build(): return GaussianNB()")
    model = "GaussianNB" if way == "typed" else "team:build"
    said = warning(report(f"cv data.csv {model} --target y --dry-run"), "leakage")
    assert evidence in said if evidence else not said


@pytest.mark.parametrize("model", ["GaussianNB", "RidgeClassifier"])
@pytest.mark.parametrize(
    ("lost", "metric", "codes"),
    [
        ("b", "balanced_accuracy", ["unequal-selection"]),
        ("b", "accuracy", []),
        ("", "f1_macro", []),
    ],
)
def test_a_test_file_that_lacks_a_class(rng, model, lost, metric, codes):
    y = rng.integers(3, size=1_200)
    frame = pd.DataFrame(np.eye(3)[y] + rng.normal(size=(1_200, 3)), columns=list("uvw"))
    frame["y"] = np.array(list("abc"))[y]
    frame[:600].to_csv("data.csv", index=False)
    frame[600:].query("y != @lost").to_csv("test.csv", index=False)
    line = f"holdout data.csv {model} --target y --test-data test.csv --metric {metric}"
    assert doubt_codes(line) == codes


@pytest.mark.parametrize(
    ("noise", "codes"), [([5, 4, 3, 2, 1.5, 1], ["already-fitted"]), ([5, 1, 4, 2, 1, 3], [])]
)
@pytest.mark.parametrize("flag", ["--fold-column fold", ""])
def test_folds_from_elsewhere_whose_errors_fall_steadily(rng, noise, codes, flag):
    fold, y = np.arange(1_200) % 6, rng.normal(0, 10, 1_200)
    table(y=y, p=y + rng.normal(0, np.array(noise)[fold]), fold=fold)
    assert doubt_codes(f"score data.csv --target y --pred p {flag}") == codes


def test_patients_without_laboratory_tests_are_no_copies(rng):
    frame = pd.DataFrame(rng.normal(size=(400, 12)), columns=list("abcdefghijkl"))
    frame.iloc[::3, 4:] = np.nan
    frame.assign(y=rng.random(400) < 0.06).to_csv("data.csv", index=False)
    assert not warning(report("cv data.csv GaussianNB --target y --dry-run"), "duplicate-rows")


@pytest.mark.parametrize("others", ["model", "earlier price"])
def test_whole_predictions_of_which_many_are_the_truth(rng, others):
    prices = np.sort(rng.lognormal(8, 0.7, 1_500).round())
    place = rng.integers(20, 1_480, 3_000)
    said = (prices[place] * rng.lognormal(0, 0.1, 3_000)).round()
    if others == "earlier price":
        said = prices[place + rng.integers(-20, 20, 3_000)]
    table(y=prices[place], p=np.where(rng.random(3_000) < 0.3, prices[place], said))
    found = warning(report("score data.csv --target y --pred p --task regression"), "leakage")
    assert ("exactly the truth" in found) == (others == "model")


def test_a_subject_above_the_groups_is_counted_in_groups(rng):
    visit = np.repeat(np.arange(200), 3)
    y = rng.normal(size=40)[visit // 5] + rng.normal(0, 0.3, 600)
    table(visit=visit, patient_id=visit // 5, a=rng.normal(size=600), y=y)
    found = report("cv data.csv Ridge --target y --group visit --dry-run")
    assert "40 values have 5 groups each" in warning(found, "possible-group")


@pytest.mark.parametrize(
    ("copied", "kept", "codes"),
    [(40, 0, ["duplicate-rows"]), (40, 2_000, ["duplicate-rows"]), (0, 2_000, [])],
)
def test_values_that_a_join_repeated_without_an_id(rng, copied, kept, codes):
    y = rng.normal(5_000, 1_000, 2_040).round(1)
    rows = np.append(np.tile(np.arange(copied), 25), 40 + np.arange(kept))
    rng.shuffle(rows)
    table(y=y[rows], p=(y + rng.normal(0, 300, 2_040)).round()[rows])
    assert doubt_codes("score data.csv --target y --pred p") == codes


@pytest.mark.parametrize(("negatives", "codes"), [(314, ["uneven-weights"]), (315, [])])
def test_a_test_split_of_undersampled_rows_may_have_one_row_over(rng, negatives, codes):
    y = rng.permutation([1] * 313 + [0] * negatives)
    table(y=y, p=expit(2 * y - 1 + rng.normal(size=len(y))))
    assert doubt_codes("score data.csv --target y --proba p --metric precision") == codes


@pytest.mark.parametrize(
    ("name", "words"),
    [("source", ["a/train.csv", "a/test.csv"]), ("in_sample", [1, 0]), ("holdout", [False, True])],
)
@pytest.mark.parametrize(("lead", "codes"), [(4, ["duplicate-rows"]), (1, [])])
def test_training_rows_under_other_names(rng, name, words, lead, codes):
    y, is_trained = rng.integers(2, size=1_200), rng.random(1_200) < 0.7
    p = expit(np.where(is_trained, lead, 1) * (y - 0.5) + rng.normal(size=1_200))
    table(y=y, p=p, **{name: np.where(is_trained, *words)})
    assert doubt_codes("score data.csv --target y --proba p") == codes


def prices(rng, rows=2_000):
    size = rng.normal(size=rows)
    return pd.DataFrame(
        {"size": size, "y": np.exp(8 + size / 2 + rng.normal(0, 0.3, rows)).round()}
    )


def with_gaps(frame, rng, rows=None):
    is_gap = rng.random(len(frame)) < 0.3
    return frame.assign(size=frame["size"].mask(is_gap & (frame.index < (rows or len(frame)))))


def findings_on_a_test_file(training, tested):
    training.to_csv("data.csv", index=False)
    tested.to_csv("test.csv", index=False)
    line = "holdout data.csv Ridge --test-data test.csv --target y --dry-run"
    return warning(report(line), "unequal-selection")


def test_a_test_file_of_complete_rows(rng):
    training, tested = with_gaps(prices(rng), rng), with_gaps(prices(rng), rng)
    assert "no test row has a blank" in findings_on_a_test_file(training, tested.dropna())
    assert not findings_on_a_test_file(training, tested)
    recorded_later = with_gaps(prices(rng), rng, rows=1_200)
    assert not findings_on_a_test_file(recorded_later, prices(rng))


def test_a_test_file_without_its_outliers(rng):
    training, tested = prices(rng), prices(rng)
    high, low = tested["y"].quantile([0.95, 0.05])
    assert "is above" in findings_on_a_test_file(training, tested[tested["y"] < high])
    assert "is below" in findings_on_a_test_file(training, tested[tested["y"] > low])
    assert not findings_on_a_test_file(training, tested)
    cheaper_site = tested.assign(y=tested["y"] / 3)
    assert "is above" not in findings_on_a_test_file(training, cheaper_site)


@pytest.mark.parametrize(
    ("cap", "is_doubted"),
    [
        (lambda y: y.quantile(0.75) + 1.5 * (y.quantile(0.75) - y.quantile(0.25)), True),
        (lambda y: y.quantile(0.99, "lower"), True),
        (lambda y: y.mean() + 3 * y.std(), True),
        (lambda y: 8_000, False),
        (max, False),
    ],
    ids=["fence", "percentile", "deviations", "top of a scale", "none"],
)
def test_a_target_that_was_capped_before_the_split(rng, cap, is_doubted):
    frame = prices(rng)
    frame.assign(y=frame["y"].clip(upper=cap(frame["y"]))).to_csv("data.csv", index=False)
    found = report("cv data.csv Ridge --target y --require 'mae <= 1200'", int(is_doubted))
    assert ("seems capped" in warning(found, "unequal-selection")) == is_doubted


@pytest.mark.parametrize(
    ("noise", "largest"), [("laplace", 2), ("laplace", 99), ("normal", 99), ("uniform", 99)]
)
def test_rows_with_large_errors_were_removed_or_the_noise_is_bounded(rng, noise, largest):
    said, errors = rng.normal(50, 3, 3_000), getattr(rng, noise)(size=3_000)
    errors -= np.median(errors)
    is_kept = np.abs(errors) < largest
    table(y=(said + errors)[is_kept], said=said[is_kept])
    found = doubt_codes("score data.csv --target y --pred said")
    assert found == ["unequal-selection"] * (largest == 2)


@pytest.mark.parametrize(("by", "codes"), [("y", ["missing-targets"]), ("other", [])])
@pytest.mark.parametrize("line", ["cv data.csv", "holdout train.csv --test-data data.csv"])
def test_the_largest_targets_are_blank(rng, by, codes, line):
    training, frame = (prices(rng).assign(other=rng.normal(size=2_000)) for _ in range(2))
    training.to_csv("train.csv", index=False)
    is_lost = frame[by] > frame[by].quantile(0.9)
    frame.assign(y=frame["y"].mask(is_lost)).to_csv("data.csv", index=False)
    found = doubt_codes(f"{line} Ridge --target y --dry-run")
    assert [code for code in found if code != "unequal-selection"] == codes


@pytest.mark.parametrize("is_clipped", [True, False])
def test_a_target_with_ties_that_was_clipped_at_both_ends(rng, is_clipped):
    a = rng.normal(size=2000)
    y = pd.Series(np.exp((a / 3 + rng.normal(4, 0.3, 2000)).round(2)))
    table(a=a, y=y.clip(*y.quantile([0.05, 0.95])) if is_clipped else y)
    found = report("cv data.csv Ridge --target y --dry-run")
    assert ("seems capped" in warning(found, "unequal-selection")) == is_clipped


@pytest.mark.parametrize("by", ["grade", "all", None])
def test_missing_targets_that_were_filled_with_a_mean(rng, by):
    frame = pd.DataFrame({"grade": rng.choice(list("abc"), 900), "a": rng.normal(size=900)})
    y = (100 * frame.a + 200 * (frame.grade == "a") + rng.normal(900, 90, 900)).round()
    y = y.mask(rng.random(900) < 0.15)
    if by is not None:
        y = y.fillna(y.groupby(frame.assign(all=0)[by]).transform("mean").round(2))
    table(**frame, y=y)
    found = report("cv data.csv Ridge --target y --require 'mae <= 100'", int(by is not None))
    assert ("equals its mean" in warning(found, "missing-targets")) == (by is not None)


@pytest.mark.parametrize("has_classes", [True, False])
@pytest.mark.parametrize("is_leak", [True, False], ids=["leave-one-out", "earlier rows"])
def test_a_mean_of_the_other_rows_of_a_category(rng, has_classes, is_leak):
    state = rng.integers(40, size=2400)
    y = pd.Series(rng.normal(size=40)[state] / 3 + rng.normal(size=2400))
    y = (y > 0.5).astype(int) if has_classes else y
    earlier, y, state = y[:1200].groupby(state[:1200]).mean(), y[1200:], state[1200:]
    others = (y.groupby(state).transform("sum") - y) / (y.groupby(state).transform("size") - 1)
    rate = others.to_numpy() if is_leak else earlier[state].to_numpy()
    table(state=[f"s{one}" for one in state], rate=rate, y=y.to_numpy())
    model = "LogisticRegression" if has_classes else "Ridge"
    found = warning(report(f"cv data.csv {model} --target y --dry-run"), "leakage")
    assert ("'rate' is a mean of the other targets of each 'state'" in found) == is_leak


def test_a_median_of_a_row_s_peers_includes_its_own_target(rng):
    peers, y = rng.integers(300, size=1200), pd.Series(rng.lognormal(4, 0.4, 1200))
    line = "cv data.csv Ridge --target y --dry-run"
    table(usual=y.groupby(peers).transform("median"), y=y)
    assert "'usual' is a median or a mean of the target" in warning(report(line), "leakage")
    rating = rng.integers(1, 30, 1200)
    table(earlier=rating, y=rating + rng.choice([-6, 0, 6], 1200))
    assert not warning(report(line), "leakage")


@pytest.mark.parametrize("is_cut", [True, False])
def test_unsure_rows_round_a_low_threshold_were_left_out(rng, is_cut):
    chances = expit(rng.normal(-2, 2, 2000))
    kept = (chances < 0.1) | (chances > 0.4) if is_cut else chances > 0
    table(y=(rng.random(2000) < chances).astype(int)[kept], p=chances[kept])
    found = report("score data.csv --target y --proba p --require 'roc_auc >= 0.8'", int(is_cut))
    assert ("between 0.10 and 0.40" in warning(found, "unequal-selection")) == is_cut


@pytest.mark.parametrize("copies", [0, 2])
def test_a_group_does_not_excuse_an_oversampled_class(rng, copies):
    a = rng.normal(size=1500)
    frame = pd.DataFrame({"case": range(1500), "a": a, "y": (a + rng.normal(size=1500) > 1) * 1})
    pd.concat([frame, *[frame[frame.y == 1]] * copies]).to_csv("data.csv", index=False)
    line = "cv data.csv LogisticRegression --target y --group case --positive 1"
    found = report(f"{line} --require 'precision >= 0.5'", int(copies > 0))
    assert ("With its copies" in warning(found, "uneven-weights")) == (copies > 0)


@pytest.mark.parametrize("filler", [np.nan, -1, 5.0])
def test_a_rate_that_only_granted_loans_have_is_a_leak_under_any_filler(rng, filler):
    is_denied = rng.random(1500) < 0.15
    has_rate = ~is_denied & (rng.random(1500) < 0.7)
    table(rate=np.where(has_rate, rng.normal(5, 1, 1500).round(2), filler), y=is_denied * 1)
    found = report("cv data.csv GaussianNB --target y --dry-run")
    assert "'rate' is filled only in the rows of the class '0'" in warning(found, "leakage")


def test_columns_that_were_sorted_apart_are_a_leak_also_with_many_ties(rng):
    table(y=np.sort(rng.lognormal(2.5, 0.5, 800).round()), p=np.sort(rng.normal(14, 4, 800)))
    found = report("score data.csv --target y --pred p --require 'mae <= 4'", 1)
    assert "every pair of rows in the right order" in warning(found, "leakage")


@pytest.mark.parametrize(("highest", "is_cut"), [(3.0, True), (2.9, False)])
def test_errors_that_end_at_the_same_size_on_both_sides(rng, highest, is_cut):
    sizes = np.concatenate([np.linspace(3, 2.6, 20), np.linspace(2.58, 2, 60), rng.random(700) * 2])
    errors = np.minimum(sizes * (-1) ** np.arange(780), highest)
    predicted = rng.normal(50, 10, 780)
    table(**pd.DataFrame({"y": predicted + errors, "p": predicted}).sample(frac=1, random_state=0))
    found = report("score data.csv --target y --pred p --metric mae")
    assert ("and none larger" in warning(found, "unequal-selection")) == is_cut
