import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import classes, metric, report, run, spec, values, warning, without_timing, write
from processes import fits, result_of, start, wait_until, witness

from resample_cli.engine.cache import fingerprint

CV = "cv data.csv spec.yaml --repeats 1 --cache cache"


@pytest.fixture
def study():
    values()
    witness()
    spec(models={"m": "witness.Witness"})


def new_fits(line, code=0):
    before = len(fits())
    report(line, code)
    return len(fits()) - before


def entries():
    return sorted(Path("cache").rglob("*.npz"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    ["cv", "nested --repeats 1 --final-test 9", "bootstrap --draws 5 --statistic coef", "holdout"],
)
def test_a_cached_run_repeats_the_result_and_the_warnings(command, study):
    spec(models={"m": {"estimator": "witness.Witness", "search": {"alpha": [-1, 1, 99]}}})
    line = f"{command} data.csv spec.yaml"
    uncached, first = report(line), report(f"{line} --cache cache")
    count = len(fits())
    second = report(f"{line} --cache cache")
    assert without_timing(uncached) == without_timing(first) == without_timing(second)
    assert "take care" in warning(second, "estimator-warning")
    # A failure is tried again, in case it has passed. Inside a search it is part of the result.
    assert len(fits()) - count == (1 if command == "cv" else 0)


def test_rules_levels_formats_and_metrics_refit_nothing(study, monkeypatch):
    assert new_fits(CV) == 5
    assert (
        new_fits(f"{CV} --level 0.8 --metric mape --require 'r2 > 0' -o r.md --predictions p.csv")
        == 0
    )
    monkeypatch.setenv("RESAMPLE_CACHE", "cache")
    assert new_fits(CV.removesuffix("--cache cache")) == 0


@pytest.mark.slow
def test_stored_predictions_serve_metrics_of_scores():
    classes()
    line = "cv data.csv LogisticRegression --target y --metric"
    report(f"{line} accuracy --cache cache")
    stored = [path.stat().st_ino for path in entries()]
    later = f"{line} roc_auc --metric log_loss"
    assert report(f"{later} --cache cache")["models"] == report(later)["models"]
    assert [path.stat().st_ino for path in entries()] == stored


def test_adding_a_model_or_a_column_for_it_fits_only_that_model(study):
    spec(features=["a", "b"], models={"m": "witness.Witness"})
    report(CV)
    values(c=np.arange(80) % 5)
    added = {"estimator": "witness.Witness", "features": ["a", "c"]}
    spec(features=["a", "b"], models={"added": added, "renamed": "witness.Witness"})
    assert new_fits(CV) == 5


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        lambda: values(seed=1),
        lambda: values().assign(b=np.arange(80.0)).to_csv("data.csv", index=False),
        lambda: spec(models={"m": {"estimator": "witness.Witness", "params": {"alpha": 2}}}),
        lambda: spec(models={"m": {"estimator": "witness.Witness", "steps": ["PCA"]}}),
        lambda: spec(models={"m": {"estimator": "witness.Witness", "target_transform": "log"}}),
        lambda: spec(plan={"seed": 1}, models={"m": "witness.Witness"}),
        lambda: spec(time="a", models={"m": "witness.Witness"}),
    ],
)
def test_a_change_to_the_data_model_or_splits_refits(change, study):
    report(CV)
    change()
    assert new_fits(CV) == 5


def test_another_library_version_refits(study, monkeypatch):
    report(CV)
    versions = fingerprint.library_versions()
    monkeypatch.setattr(fingerprint, "library_versions", lambda: versions | {"sklearn": "99"})
    assert new_fits(CV) == 5


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["--metric mae", "--inner-folds 2", "--select one-se"])
def test_a_change_to_the_tuning_refits(flags, study):
    spec(models={"m": {"estimator": "witness.Witness", "search": {"alpha": [1, 9]}}})
    line = "holdout data.csv spec.yaml --cache cache"
    report(line)
    assert new_fits(f"{line} {flags}") > 0


GUESS = """
    from sklearn.dummy import DummyRegressor

    class Guess(DummyRegressor):
        def predict(self, X):
            from {helper} import LEVEL
            return [LEVEL] * len(X)
"""


@pytest.mark.parametrize("package", ["", "mine."])
def test_an_edit_to_a_module_that_the_users_model_imports_is_never_served_stale(package):
    values()
    folder = Path(package.rstrip(".") or ".")
    folder.mkdir(exist_ok=True)
    write(folder / "guess.py", GUESS.format(helper=f"{package}helper"))
    errors = []
    for level in (20, 90):
        write(folder / "helper.py", f"LEVEL = {level}")
        found = report(f"holdout data.csv {package}guess.Guess --target y --cache cache")
        # As a new process would have neither.
        del sys.modules[f"{package}guess"], sys.modules[f"{package}helper"]
        sys.modules.pop("mine", None)
        errors.append(metric(found, "mae")["estimate"])
    assert errors[0] < 5 < 60 < errors[1]


def test_a_damaged_entry_is_computed_again_and_a_pickle_is_never_loaded(study):
    expected = report(CV)["models"]
    cut, flipped, swapped, pickled, whole = entries()
    cut.write_bytes(cut.read_bytes()[:200])
    content = bytearray(flipped.read_bytes())
    content[content.index(b"test_predicted") + 200] ^= 1
    flipped.write_bytes(content)
    swapped.write_bytes(whole.read_bytes())
    np.savez(pickled, facts=np.array([Trap()]))
    assert report(CV)["models"] == expected
    assert (len(fits()), Path("sprung").exists()) == (9, False)
    assert new_fits(CV) == 0


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_a_full_disk_costs_only_the_caching(monkeypatch):
    values()
    spec(models={"m": "Ridge"})

    def full(path, content):
        path.touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    result = run(f"{CV} --strict")
    assert (result.code, result.err.count("No space left")) == (0, 1)
    assert [path for path in Path("cache").rglob("*") if path.is_file()] == []


@pytest.mark.slow
def test_an_interrupted_run_resumes(study):
    witness(pause=0.1)
    line = "cv data.csv spec.yaml --repeats 5 --jobs 2 --cache cache"
    process = start(line)
    wait_until(lambda: len(entries()) >= 3)
    process.send_signal(signal.SIGINT)
    result_of(process, 130)
    stored, before = len(entries()), len(fits())
    resumed = result_of(start(line))
    assert 0 < len(fits()) - before == 25 - stored
    assert metric(resumed, "mae") == metric(
        report("cv data.csv Ridge --target y --repeats 5"), "mae"
    )


@pytest.mark.slow
def test_two_runs_share_the_folder(study):
    witness(pause=0.05)
    line = "cv data.csv spec.yaml --repeats 5 --cache cache"
    first, second = map(result_of, [start(line) for _ in range(2)])
    assert (first["models"], len(entries())) == (second["models"], 25)
    assert new_fits("cv data.csv spec.yaml --cache cache") == 0


def test_an_output_that_no_metric_needs_cannot_fail_a_model():
    classes(80, labels="abcd")
    spec(models={"m": {"estimator": "SVC", "params": {"decision_function_shape": "ovo"}}})
    plain = report(CV.removesuffix("--cache cache"))["models"]
    assert report(CV)["models"] == plain
    assert report("cv data.csv spec.yaml --repeats 1 -o page.html")["models"] == plain
    assert "shape" in run(f"{CV} --metric roc_auc_macro").err


def test_a_function_under_another_name_is_followed():
    values()
    step = {"estimator": "FunctionTransformer", "params": {"func": {"function": "alias.f"}}}
    spec(models={"m": {"estimator": "Ridge", "steps": [step]}})
    errors = []
    for function in ("abs", "negative"):
        write("alias.py", f"from numpy import {function} as f")
        sys.modules.pop("alias", None)
        errors.append(metric(report(CV), "rmse")["estimate"])
    assert errors[0] > 2 > errors[1]


SCRIPT = """
    import sys
    from functools import partial

    import helper
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    import resample_cli

    class Mine(Ridge):
        def fit(self, X, y):
            open("fits.log", "a").write("0 0\\n")
            return super().fit(X, y)

    def calling(X):
        return helper.f(X)

    def importing(X):
        from helper import f
        return f(X)

    for function in (calling, importing, partial(helper.f)):
        model = make_pipeline(FunctionTransformer(function), Mine())
        found = resample_cli.holdout("data.csv", model, target="y", cache="cache")
        print(found.models["model"].metrics["rmse"].estimate)
"""


@pytest.mark.slow
def test_a_script_resumes_in_a_new_process_until_a_module_that_it_uses_changes():
    values()
    write("script.py", SCRIPT)

    def errors(body):
        write("helper.py", f"def f(X): return {body}")
        printed = subprocess.check_output([sys.executable, "-B", "script.py"], text=True)
        return list(map(float, printed.split()))

    assert min(errors("abs(X)") + errors("abs(X)")) > 1.5
    assert len(fits()) == 3
    assert max(errors("-X")) < 1.5


def test_code_that_was_edited_but_not_reloaded_is_not_stored_as_the_new_code():
    values()
    write("helper.py", "def f(X): return abs(X)")
    step = {"estimator": "FunctionTransformer", "params": {"func": {"function": "helper.f"}}}
    spec(models={"m": {"estimator": "Ridge", "steps": [step]}})
    old = metric(report("cv data.csv spec.yaml --repeats 1"), "rmse")
    write("helper.py", "def f(X): return -X")
    assert metric(report(CV), "rmse") == old
    del sys.modules["helper"]
    assert metric(report(CV), "rmse")["estimate"] < old["estimate"] / 1.5


@pytest.mark.slow
def test_a_tuning_metric_that_a_notebook_redefines(monkeypatch):
    values()
    spec(models={"m": {"estimator": "Ridge", "search": {"alpha": [1, 1000]}}})
    chosen = []
    for sign in (1, -1):

        def cost(truth, said, sign=sign):
            return sign * np.abs(truth - said).mean()

        monkeypatch.setattr(sys.modules["__main__"], "cost", cost, raising=False)
        found = report("holdout data.csv spec.yaml --cache cache --metric __main__:cost:lower")
        chosen.append(found["models"]["m"]["selected"]["alpha"])
    assert chosen == [1, 1000]
