"""Running the command, and making its inputs."""

import json
import os
import re
import shlex
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import typer.testing
import yaml
from scipy import stats

from resample_cli.cli.app import application
from resample_cli.commands.table import COMMANDS

ROOT = Path(__file__).parent.parent
# For a test whose model need not be good.
ANY_MODEL = "--ignore no-better-than-constant"
COMMAND = [sys.executable, "-m", "resample_cli"]

# Typer's runner would build the parser anew for each run, which takes a third of a small one.
typer.testing._get_command = cache(typer.main.get_command)
_application = cache(application)


@dataclass
class Run:
    code: int
    out: str
    err: str


def run(line, stdin=None):
    names = [word for word in line.split()[:1] if word in COMMANDS] or COMMANDS
    result = typer.testing.CliRunner().invoke(
        _application(tuple(names)), shlex.split(line), input=stdin, catch_exceptions=False
    )
    return Run(result.exit_code, result.stdout, result.stderr)


def report(line, code=0, stdin=None):
    result = run(f"{line} --format json --debug", stdin)
    assert result.code == code, result.err
    return json.loads(result.out)


def refused(line, *phrases, code=2):
    result = run(line)
    assert result.code == code, result.err or result.out
    assert "Traceback" not in result.err
    assert result.out == ""
    for phrase in phrases:
        assert phrase in result.err
    return result.err


def without_timing(found):
    return {key: value for key, value in found.items() if key != "timing"}


def metric(found, name, model=None):
    models = found["models"]
    return models[model or next(iter(models))]["metrics"][name]


def limits(interval):
    return interval["low"], interval["high"]


def warning(found, code):
    return " ".join(entry["message"] for entry in found["warnings"] if entry["code"] == code)


def write(name, text):
    Path(name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")


def spec(name="spec.yaml", target="y", **keys):
    Path(name).write_text(yaml.safe_dump({"target": target, **keys}, sort_keys=False))


def table(name="data.csv", **columns):
    """Save the columns, and return them as a script would read them back."""
    pd.DataFrame(columns).to_csv(name, index=False)
    return pd.read_csv(name)


def classes(rows=120, seed=0, labels=("no", "yes"), signal=1.5, name="data.csv", **more):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows))
    latent = signal * a + rng.normal(size=rows)
    cuts = np.quantile(latent, np.linspace(0, 1, len(labels) + 1)[1:-1])
    return table(name, a=a, b=b, **more, y=np.array(list(labels))[np.searchsorted(cuts, latent)])


def values(rows=80, seed=0, name="data.csv", **more):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows))
    return table(name, a=a, b=b, **more, y=20 + 2 * a + rng.normal(size=rows))


def graduates(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    gpa = rng.uniform(2, 4, rows)
    salary = 70 - 25 * np.exp(-2 * (gpa - 2)) + rng.normal(0, 4, rows)
    fold = np.empty(rows, dtype=int)
    fold[rng.permutation(rows)] = np.arange(rows) * 5 // rows + 1
    return table(gpa=gpa, salary=salary, fold=fold)


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    done = subprocess.run(
        ["git", *identity, *arguments], check=True, capture_output=True, text=True
    )
    return done.stdout.strip()


def sample(name):
    """The arguments for one of the shipped examples."""
    return shlex.join([f"{ROOT}/sample_data/{name}.csv", f"{ROOT}/configs/{name}.yaml"])


SPY = '''
    import json
    import numpy as np
    from sklearn.base import BaseEstimator, RegressorMixin

    class Spy(RegressorMixin, BaseEstimator):
        """Logs the `serial` numbers of the rows that it is fitted on and asked about."""

        def __init__(self, level=0):
            self.level = level

        def fit(self, X, y):
            self.seen_, self.asked_ = X["serial"].astype(int).tolist(), set()
            return self

        def predict(self, X):
            rows = X["serial"].astype(int).tolist()
            # A fit is asked about some of its test rows again, in other batches.
            if not self.asked_.issuperset(rows):
                with open("spy.log", "a") as log:
                    print(json.dumps([self.seen_, rows]), file=log)
            self.asked_.update(rows)
            return np.full(len(X), 20.0 + self.level)
'''


def spy_spec(searched=False, **keys):
    write("spy.py", SPY)
    model = {"estimator": "spy.Spy", "preprocess": "none", "features": ["serial"]}
    spec(models={"spy": model | ({"search": {"level": [0, 9]}} if searched else {})}, **keys)


def spied():
    """The training and test rows of every prediction, but for those of a training score."""
    pairs = map(json.loads, Path("spy.log").read_text().splitlines())
    return [(np.array(train), np.array(test)) for train, test in pairs if train != test]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def shell(line):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        line, shell=True, capture_output=True, text=True, env=os.environ | {"PATH": path}
    )


def room(targets, errors):
    """The manual's x: the room that a mean of squares gets for a long tail."""

    def heaviness(values, sided):
        skewness, kurtosis = stats.lmoment(values, order=[3, 4])
        return max(sided(skewness), 2 * (kurtosis - 0.123))

    n = len(errors)
    tau = max(heaviness(targets, float), heaviness(errors, abs) - 1.7 / np.sqrt(n), 0)
    largest = np.sort(np.abs(errors))[-int(2 * np.sqrt(n)) - 1 :]
    hill = np.log(largest[1:] / largest[0]).mean()
    return tau * (70 / n**0.75 + 35 * max(hill - 0.25, 0) / n**0.25)


def doubt_codes(line):
    found = report(line)["warnings"]
    return [one["code"] for one in found if one["level"] == "doubt"]
