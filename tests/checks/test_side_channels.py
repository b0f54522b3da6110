"""Code that learns of its test rows by a side way, each case beside its sound twin."""

import sys
from pathlib import Path

import numpy as np
import pytest
from harness import classes, doubt_codes, git, spec, table, values, write

STARTS = """
    import csv, json, os, sys

    train, test, out = sys.argv[1:]
    rows = list(csv.DictReader(open(train)))
    mean = sum(float(row["y"]) for row in rows) / len(rows)
"""
ENDS = """
    said = [mean + 2 * float(row["a"]) for row in csv.DictReader(open(test))]
    print("prediction", *said, sep="\\n", file=open(out, "w"))
"""
COMMAND = f"cv data.csv '{sys.executable} -S run.py {{train}} {{test}} {{out}}' --target y"


@pytest.mark.parametrize("is_left_over", [False, True])
def test_a_script_that_reloads_its_checkpoint_is_fitted_already(is_left_over):
    values(100)
    if is_left_over:
        write("mean.json", "20.0")
    loads = '    mean = json.load(open("mean.json")) if os.path.exists("mean.json") else mean\n'
    saves = '    json.dump(mean, open("mean.json", "w"))\n'
    write("run.py", STARTS + loads + saves + ENDS)
    assert doubt_codes(f"{COMMAND} --folds 2 --repeats 1") == ["already-fitted"]


def test_a_script_may_save_its_model_and_it_is_that_of_the_real_run():
    frame = values(100)
    frame[:80].to_csv("data.csv", index=False)
    frame[80:].to_csv("later.csv", index=False)
    write("mean.json", "0")
    write("run.py", STARTS + '    json.dump(mean, open("mean.json", "w"))\n' + ENDS)
    assert not doubt_codes(f"{COMMAND.replace('cv', 'holdout', 1)} --test-data later.csv")
    assert float(Path("mean.json").read_text()) == pytest.approx(frame.y[:80].mean())


@pytest.mark.parametrize(("opened", "found"), [("TABLE", ["leakage"]), ("train or TABLE", [])])
def test_a_script_may_name_the_whole_table_but_not_open_it(opened, found):
    values(100)
    write("config.py", 'TABLE = "./data.csv"')
    write("run.py", f"{STARTS}    from config import TABLE\n    open({opened}).read()\n{ENDS}")
    changed = Path("data.csv").stat().st_mtime_ns
    assert doubt_codes(f"{COMMAND} --folds 2 --repeats 1") == found
    assert Path("data.csv").stat().st_mtime_ns == changed


@pytest.mark.parametrize(
    ("at_import", "in_build", "found"),
    [
        ("", "pd.read_csv('data.csv').corr().y.nlargest(2).index[1:]", ["leakage"]),
        ("LIKENESS = pd.read_csv('data.csv').corr().y", "[LIKENESS[:2].idxmax()]", ["leakage"]),
        ("ALL = pd.read_csv('data.csv'); TOP = [ALL.corr().y[:2].idxmax()]", "TOP", ["leakage"]),
        ("ALL = pd.read_csv('data.csv').corr(); TOP = ['a']", "TOP", []),
        ("", "pd.read_csv('data.csv', nrows=0).columns[:2]", []),
        ("NAMES = pd.read_csv('data.csv').columns[:2]", "NAMES", []),
        ("", "pd.read_csv('earlier.csv').corr().y.nlargest(2).index[1:]", []),
    ],
    ids=[
        "selects",
        "selects at import",
        "keeps a list",
        "only looks",
        "header",
        "names",
        "other rows",
    ],
)
def test_a_pipeline_may_not_be_built_from_the_whole_table(at_import, in_build, found):
    values(100)
    values(100, seed=1, name="earlier.csv")
    write(
        "team.py",
        f"""
        import pandas as pd
        from sklearn.compose import make_column_transformer
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline

        {at_import}

        def build():
            kept = make_column_transformer(("passthrough", list({in_build})))
            return make_pipeline(kept, Ridge())
        """,
    )
    assert doubt_codes("cv data.csv team:build --target y --repeats 1") == found


@pytest.mark.parametrize(("step", "found"), [("stored", ["leakage"]), ("learned", [])])
def test_a_pipeline_may_not_look_up_means_of_the_tested_targets(step, found):
    rng = np.random.default_rng(0)
    frame = table(town=rng.integers(0, 60, 600), y=rng.normal(size=600))
    frame.groupby("town").y.mean().to_json("means.json")
    write(
        "team.py",
        """
        import pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder

        MEANS = pd.read_json("means.json", typ="series")

        def look_up(rows):
            return rows.assign(town=rows.town.map(MEANS))

        def stored():
            return make_pipeline(FunctionTransformer(look_up), StandardScaler(), Ridge())

        def learned():
            return make_pipeline(FunctionTransformer(lambda rows: rows), TargetEncoder(), Ridge())
        """,
    )
    assert doubt_codes(f"cv data.csv team:{step} --target y --repeats 1") == found


@pytest.mark.parametrize(("order", "found"), [(-1, ["model-differs"]), (1, [])])
def test_probabilities_may_not_run_against_the_decision_function(order, found):
    frame = classes(400)
    write(
        "team.py",
        f"""
        from sklearn.linear_model import LogisticRegression

        class Own(LogisticRegression):
            def predict_proba(self, X):
                return super().predict_proba(X)[:, ::{order}]

        def build():
            return Own()

        def load():
            import pandas as pd

            earlier = pd.read_csv("earlier.csv")
            return Own().fit(earlier.drop(columns="y"), earlier.y)
        """,
    )
    classes(len(frame), seed=1, name="earlier.csv")
    spec(models={"m": {"trained": {"function": "team:load"}}})
    assert doubt_codes("cv data.csv team:build --target y --metric roc_auc") == found
    assert doubt_codes("holdout data.csv spec.yaml --metric roc_auc") == found


@pytest.mark.parametrize(("opened", "found"), [("'data.csv'", ["leakage"]), ("test", [])])
def test_a_trained_script_may_not_open_the_whole_table_either(opened, found):
    values(100)
    starts = "    import csv, sys\n    test, out = sys.argv[1:]\n    mean = 20\n"
    write("run.py", f"{starts}    open({opened}).read()\n{ENDS}")
    line = COMMAND.replace("cv", "holdout", 1).replace("{train} ", "")
    assert doubt_codes(line) == found


@pytest.mark.parametrize(("read", "found"), [("data.csv", ["leakage"]), ("earlier.csv", [])])
@pytest.mark.parametrize("loader", ["trains", "gives_an_object", "gives_a_function"])
def test_a_trained_model_of_the_user_s_may_not_read_the_tested_table(loader, read, found):
    values(100)
    values(100, seed=1, name="earlier.csv")
    write(
        "serve.py",
        f"""
        import pandas as pd
        from sklearn.linear_model import Ridge

        def trains():
            frame = pd.read_csv("{read}")
            return Ridge().fit(frame[["a", "b"]], frame.y)

        class Served:
            def predict(self, rows):
                return pd.read_csv("{read}").y.mean() + 2 * rows.a

        def gives_an_object():
            return Served()

        def gives_a_function():
            return lambda rows: pd.read_csv("{read}").y.mean() + 2 * rows.a
        """,
    )
    spec(models={"served": {"trained": {"function": f"serve:{loader}"}}})
    assert doubt_codes("holdout data.csv spec.yaml") == found


@pytest.mark.parametrize(
    ("settings", "found"),
    [("ALPHA: 9000\nPORT: 1", ["shared-code"]), ("ALPHA: 1\nPORT: 2", [])],
    ids=["the model's", "another"],
)
def test_both_sides_would_read_a_variable_that_the_change_has_set(settings, found, monkeypatch):
    values(100)
    write(
        "team.py",
        """
        import os
        from sklearn.linear_model import Ridge

        def build():
            return Ridge(float(os.environ.get("ALPHA", 1)))
        """,
    )
    write("serve.py", "import os\nPORT = os.environ['PORT']")
    spec(models={"m": {"estimator": "team:build"}})
    write("ci.yml", "ALPHA: 1\nPORT: 1")
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Add the model")
    write("ci.yml", settings)
    git("commit", "-am", "Change the job")
    for line in settings.splitlines():
        monkeypatch.setenv(*line.split(": "))
    assert doubt_codes("compare data.csv spec.yaml --against HEAD~1 --repeats 1") == found


SCALES = """
    import random, statistics

    def scale(values, by):
        return [(one - statistics.mean(by)) / statistics.stdev(by) for one in values]

    known, asked = ([float(row["a"]) for row in csv.DictReader(open(f))] for f in (train, test))
    print("prediction", *(one + len(known) / 1e4 for one in SAID), sep="\\n", file=open(out, "w"))
"""


@pytest.mark.parametrize(
    ("said", "found"),
    [
        ("scale(asked, asked)", ["model-differs"]),
        ("[sorted(asked).index(one) for one in asked]", ["model-differs"]),
        ("[one + random.random() / 999 for one in scale(asked, asked)]", ["model-differs"]),
        ("scale(asked, known)", []),
        ("[one + random.random() for one in scale(asked, known)]", []),
        ("[one + step / 9 for step, one in enumerate(scale(asked, known))]", []),
    ],
    ids=[
        "by the test rows",
        "by their order",
        "with noise",
        "by the training rows",
        "unseeded",
        "by the step ahead",
    ],
)
def test_a_script_may_not_scale_by_its_batch(said, found):
    values(100)
    write("run.py", STARTS + SCALES.replace("SAID", said))
    assert doubt_codes(f"{COMMAND} --folds 2 --repeats 1") == found


@pytest.mark.parametrize(("said", "found"), [("merge(asked)", ["model-differs"]), ("asked", [])])
def test_a_script_may_not_reorder_its_rows(said, found):
    values(100).sort_values("a").to_csv("data.csv", index=False)
    defines = "    def merge(rows):\n        return sorted(rows)\n"
    write("run.py", STARTS + defines + SCALES.replace("SAID", said))
    assert doubt_codes(f"{COMMAND} --folds 2 --repeats 1") == found


@pytest.mark.parametrize(("source", "found"), [("asked", ["model-differs"]), ("known", [])])
def test_a_script_may_not_fill_gaps_from_its_batch(source, found):
    frame = values(200)
    table(**frame.assign(a=frame.a.mask(frame.index % 10 == 9)))
    body = f"""
    known, asked = ([row["a"] for row in csv.DictReader(open(f))] for f in (train, test))
    mean = sum(float(one) for one in {source} if one) / sum(map(bool, {source}))
    said = (float(one or mean) + len(known) / 1e4 for one in asked)
    print("prediction", *said, sep="\\n", file=open(out, "w"))
    """
    write("run.py", STARTS + body)
    assert doubt_codes(f"{COMMAND} --folds 2 --repeats 1") == found


@pytest.mark.parametrize(("is_scratch", "found"), [(False, ["already-fitted"]), (True, [])])
def test_a_script_may_not_resume_from_an_earlier_job_s_checkpoint(is_scratch, found):
    values(100)
    write("state.bin", "0")
    keep = 'time.sleep(0.05); open("state.bin", "w").write("1"); time.sleep(0.05)'
    load = 'open("state.bin").read()'
    steps = "; ".join(["import time", *([keep, load] if is_scratch else [load, keep])])
    write("run.py", STARTS + f"    {steps}\n" + SCALES.replace("SAID", "asked"))
    assert doubt_codes(f"{COMMAND} --folds 2 --repeats 1 -j 1") == found


@pytest.mark.parametrize(("source", "found"), [("asked", ["model-differs"]), ("known", [])])
def test_a_script_may_not_number_its_batch_s_categories(source, found):
    values(120, plan=["basic", "plus", "pro"] * 40)
    body = f"""
    known, asked = (list(csv.DictReader(open(f))) for f in (train, test))
    plans = sorted({{row["plan"] for row in {source}}})
    said = (plans.index(row["plan"]) + float(row["a"]) + len(known) / 1e4 for row in asked)
    print("prediction", *said, sep="\\n", file=open(out, "w"))
    """
    write("run.py", STARTS + body)
    assert doubt_codes(f"{COMMAND} --folds 2 --repeats 1") == found
