"""The cache serves nothing that a fresh run would not give, however the code finds things."""

import importlib
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from harness import metric, report, run, spec, table, values, write
from processes import fits, result_of, start

from resample_cli.engine.own_code.modules import MACHINERY, is_users_own

pytestmark = pytest.mark.slow

MODEL = """
    import importlib, os, pathlib, sqlite3, subprocess, sys, threading
    from functools import lru_cache
    from sklearn.base import BaseEstimator, RegressorMixin
    {top}

    class Guess(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            with open("fits.log", "a") as log:
                print(0, 0, file=log)
            {fit}
            return self

        def predict(self, X):
            return [float(self.level_)] * len(X)
"""
# How the model comes by its level: the file that holds it, and the code at the top and in `fit`.
WAYS = {
    "a folder without __init__.py": (
        "utils/helper.py",
        "import utils.helper",
        "utils.helper.LEVEL",
    ),
    "from such a folder, in fit": (
        "utils/helper.py",
        "",
        "__import__('utils.helper').helper.LEVEL",
    ),
    "through sys.path": (
        "lib/helper.py",
        "sys.path.insert(0, 'lib'); import helper",
        "helper.LEVEL",
    ),
    "through sys.path, in fit": (
        "lib/helper.py",
        "",
        "sys.path.append('lib') or importlib.import_module('hel' + 'per').LEVEL",
    ),
    "a file, in fit": ("level.txt", "", "open('lev' + 'el.txt').read()"),
    "a file beside the module": (
        "level.txt",
        "",
        "(pathlib.Path(__file__).parent / 'level.txt').read_text()",
    ),
    "a file, at import": ("level.csv", "import numpy; TABLE = numpy.loadtxt('level.csv')", "TABLE"),
    "a file that is read once": (
        "level.txt",
        "load = lru_cache(lambda: open('lev' + 'el.txt').read())",
        "load()",
    ),
    "a file that compiled code reads": (
        "level.txt",
        "from pyarrow import OSFile; PATH = 'level.txt'",
        "OSFile(PATH).read()",
    ),
    "a file that compiled code reads, named in the call": (
        "level.txt",
        "import pyarrow",
        "pyarrow.OSFile('level.txt').read()",
    ),
    "the names in a folder": ("levels/{level}", "", "max(os.listdir('levels'))"),
}
LINE = "cv data.csv guess.Guess --target y --metric mae --folds 2 --repeats 1 --cache cache"


def forget_modules():
    """As a new process would have none."""
    for name in ("guess", "helper", "utils", "utils.helper"):
        sys.modules.pop(name, None)
    importlib.invalidate_caches()


def error_with(file, level, line=LINE):
    path = Path(file.format(level=level))
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"LEVEL = {level}" if path.suffix == ".py" else str(level))
    forget_modules()
    return metric(report(line), "mae")["estimate"]


@pytest.mark.parametrize("way", WAYS)
def test_a_change_to_what_a_fit_read_refits_and_no_other(way, monkeypatch):
    file, top, level = WAYS[way]
    # A module that imports by a computed name depends on all of the user's that are loaded, and
    # in this process those include the tests.
    if "import" in level:
        for name in list(filter(is_users_own, list(sys.modules))):
            if name.partition(".")[0] not in MACHINERY:
                monkeypatch.delitem(sys.modules, name)
    values()
    write("guess.py", MODEL.format(top=top, fit=f"self.level_ = {level}"))
    assert error_with(file, 20) == error_with(file, 20) < 5
    assert len(fits()) == 2
    assert error_with(file, 90) > 60
    forget_modules()


@pytest.mark.parametrize(
    ("top", "level", "reason"),
    [
        ("LOCK = threading.Lock()", "20", "cannot be traced"),
        ("", "subprocess.check_output(['echo', '20'])", "starts a program"),
        ("import pyarrow", "len(pyarrow.OSFile('data' + '.csv').read())", "cannot be seen"),
    ],
)
def test_in_doubt_a_model_is_refitted_and_that_is_said(top, level, reason):
    values()
    write("guess.py", MODEL.format(top=top, fit=f"self.level_ = {level}"))
    for _ in range(2):
        result = run(LINE)
        assert (result.code, result.err.count(reason)) == (0, 1)
    assert len(fits()) == 4


def test_another_checkout_shares_the_cache_only_where_its_files_are_the_same(folder, monkeypatch):
    _, top, level = WAYS["a file beside the module"]
    errors = []
    for name, content in (("a", 20), ("b", 20), ("c", 90)):
        (folder / name).mkdir()
        monkeypatch.chdir(folder / name)
        values()
        write("guess.py", MODEL.format(top=top, fit=f"self.level_ = {level}"))
        errors.append(
            (
                error_with("level.txt", content, LINE.replace("--cache ", "--cache ../")) > 60,
                len(fits()),
            )
        )
    assert errors == [(False, 2), (False, 0), (True, 2)]


def install(site, level):
    """A package as an installer leaves it, in a folder that only sys.path leads to."""
    (site / "team").mkdir(parents=True, exist_ok=True)
    (site / "team-1.dist-info").mkdir(exist_ok=True)
    write(
        site / "team/__init__.py",
        MODEL.format(top="from team.level import LEVEL", fit="self.level_ = LEVEL"),
    )
    write(site / "team/level.py", f"LEVEL = {level}")
    write(site / "team-1.dist-info/METADATA", "Name: team\nVersion: 1\n")
    write(
        site / "team-1.dist-info/RECORD",
        f"team/__init__.py,sha256=a,1\nteam/level.py,sha256={level},1",
    )


def test_a_package_outside_site_packages_is_a_library_and_its_new_files_refit(folder):
    values()
    errors = []
    for level in (20, 90):
        install(folder / "overlay", level)
        process = start(
            LINE.replace("guess.", "team."),
            PYTHONPATH=str(folder / "overlay"),
            PYTHONDONTWRITEBYTECODE="1",
        )
        errors.append(metric(result_of(process), "mae")["estimate"])
    assert errors[0] < 5 < 60 < errors[1]
    sys.path.append(str(folder / "overlay"))
    write("mine.py", "")
    sys.path.append(str(folder))
    assert (is_users_own("team"), is_users_own("mine")) == (False, True)


@pytest.mark.parametrize(
    ("level", "change"),
    [
        ("os.environ.get('LEVEL', 20)", lambda patch: patch.setenv("LEVEL", "90")),
        ("90 if os.path.exists('hi' + 'gh') else 20", lambda _: Path("high").touch()),
        ("90 if pathlib.Path('hi' + 'gh').is_file() else 20", lambda _: Path("high").touch()),
    ],
)
@pytest.mark.parametrize("place", ["fit", "builder"])
def test_a_variable_or_a_file_that_was_only_looked_for_refits(level, change, place, monkeypatch):
    values()
    code = MODEL.format(top="", fit=f"self.level_ = {level if place == 'fit' else 'self.level'}")
    builder = f"""
        def __init__(self, level=0):
            self.level = level

    def build():
        return Guess({level if place == "builder" else 0})
    """
    # A name that starts like a library's does not make the module that library's.
    write("sklearn_guess.py", code + builder)
    line = LINE.replace("guess.Guess", "sklearn_guess:build")
    assert error_with("unused", 0, line) == error_with("unused", 0, line) < 5
    assert len(fits()) == 2
    change(monkeypatch)
    assert error_with("unused", 0, line) > 60


def test_files_that_a_vectorizer_of_sklearn_opens_are_watched():
    def accuracy(words):
        for row in range(20):
            write(f"{row}.txt", words[row % 2])
        return metric(report("cv data.csv spec.yaml --repeats 1 --cache cache"), "accuracy")

    table(file=[f"{row}.txt" for row in range(20)], y=[0, 1] * 10)
    steps = [
        {"estimator": "FunctionTransformer", "params": {"func": {"function": "numpy.ravel"}}},
        {"estimator": "CountVectorizer", "params": {"input": "filename"}},
    ]
    spec(models={"m": {"estimator": "MultinomialNB", "preprocess": "raw", "steps": steps}})
    assert accuracy(["good", "bad"])["estimate"] == 1
    assert accuracy(["same", "same"])["estimate"] == 0.5


@pytest.mark.parametrize(
    ("opened", "mode"),
    [("'file:my%20store.db?mode=ro', uri=True", "delete"), ("'my store.db'", "wal")],
)
def test_a_database_is_watched_by_its_uri_and_in_its_log(opened, mode):
    values()
    fit = f"(self.level_,) = sqlite3.connect({opened}).execute('select x from t').fetchone()"
    write("guess.py", MODEL.format(top="", fit=fit))
    spec(models={"m": "guess.Guess"})
    line = "holdout data.csv spec.yaml --cache cache -j 1"
    with closing(sqlite3.connect("my store.db", isolation_level=None)) as writer:
        writer.executescript(f"pragma journal_mode={mode}; create table t as select 20 as x")
        assert metric(report(line), "mae")["estimate"] < 5
        writer.execute("update t set x = 70")
        assert metric(report(line), "mae")["estimate"] > 40
