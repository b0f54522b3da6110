"""The trials of gates: wrong passes, trivial changes, the advice on rows, and scores per item."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import pandas as pd
from scipy import special

import resample_cli
from calibration import truth
from calibration.learners import model_spec
from calibration.trial import STRONGER, Record, Trial, doubts_about, figures, tested_model_rows
from resample_cli.inference.comparisons.paired_tests import Pair, TestResult
from resample_cli.inference.methods import run_test
from resample_cli.report import CODES, Interval

# Advice of more rows than this is not tried.
MOST_ROWS = 30_000
TRIES = 3
# These trials ask what the intervals alone decide, on either side of a bound.
# Each learner, made a little larger.
LARGER: dict[str, dict[str, Any]] = {
    "lightgbm": {"num_leaves": 10},
    "forest": {"n_estimators": 14},
    "small tree": {"max_depth": 4},
    "linear": {"alpha": 0.5},
}
UNBLOCKED = ["backward-rule", *(name for name, code in CODES.items() if code.level == "doubt")]


def gate(trial: Trial) -> Iterator[Record]:
    """Two rules that put the truth on either side of their bound. Neither should pass.

    Rival models get a relative rule. This shows what an interval alone does not, since rules
    decide when --repeats auto stops.
    """
    (name,) = trial.metrics
    is_relative = trial.cell.population.startswith("rival")
    columns = trial.blocks(True) if is_relative else {"m0": truth.feature_names(trial.sample)}
    true = {
        model: trial.fit(trial.sample, columns=own).scores(trial.everyone, [name])[name]
        for model, own in columns.items()
    }
    bound = f"{true['m0']:.9f}"
    if is_relative:
        bound = f"{true['m0'] / true[f'm{STRONGER}']:.9f} * m{STRONGER}.{name}"
    rules = [f"m0.{name} {sign} {bound}" for sign in (">", "<")]
    report = trial.run("compare" if is_relative else "cv", columns, require=rules, ignore=UNBLOCKED)
    below, above = (one.outcome == "pass" for one in report.gates)
    yield {
        "of": f"ratio of {name}" if is_relative else name,
        "below": below,
        "above": above,
        "passed": below if report.higher_is_better[name] else above,
        "doubts": doubts_about(report, name),
    }


@contextmanager
def differences_of_rules() -> Iterator[dict[str, Interval]]:
    """By metric. A report has the difference in only its first metric."""
    found: dict[str, Interval] = {}

    def noting(test: str, two: Pair) -> TestResult:
        result = run_test(test, two)
        # An inconclusive rule is measured again, on the tested rows alone.
        found.setdefault(two.first.metric.name, result.interval())
        return result

    with mock.patch("resample_cli.gates.measure.run_test", noting):
        yield found


def pair(trial: Trial) -> Iterator[Record]:
    """A model's scores, and their differences from those of a shallow tree, as rules see them."""
    features, classifies = truth.feature_names(trial.sample), trial.population.classifies
    learners = {"own": trial.cell.learner, "tree": "small tree"}
    models = {
        model: {**model_spec(learner, classifies), "features": features}
        for model, learner in learners.items()
    }
    rules = [f"own.{name} <= tree.{name}" for name in trial.metrics]
    with differences_of_rules() as differences:
        report = trial.run_models("compare", models, require=rules, ignore=UNBLOCKED)
    rows = tested_model_rows(trial) if "test_size" in trial.options else trial.sample
    judged = trial.judged_rows(report)
    own, tree = (
        trial.fit(rows, learner).scores(judged, trial.metrics) for learner in learners.values()
    )
    for name in trial.metrics:
        yield trial.observed(report, name, report.models["own"].metrics[name], own[name])
        if name in differences:
            true = own[name] - tree[name]
            yield trial.observed(report, f"difference in {name}", differences[name], true)


def equals(trial: Trial) -> Iterator[Record]:
    """One learner on equally useful sets of features. An interval without 0 is a false alarm."""
    rules = [f"m0.{name} <= m1.{name}" for name in trial.metrics]
    with differences_of_rules() as differences:
        trial.run("compare", trial.blocks(False), require=rules, ignore=UNBLOCKED)
    for name, found in differences.items():
        yield {"of": f"difference in {name}", "truth": 0.0, "doubts": [], **figures(found)}


def change(trial: Trial) -> Iterator[Record]:
    """Three changes that should pass a gate: another seed, a slightly larger model, and a column
    of noise."""
    features = truth.feature_names(trial.sample)
    trial.sample["noise"] = trial.rng.normal(size=len(trial.sample))
    everyone = trial.everyone.assign(noise=trial.rng.normal(size=len(trial.everyone)))
    changes: dict[str, tuple[dict[str, Any], list[str]]] = {
        "old": ({}, features),
        "seed": ({"random_state": trial.number + 1}, features),
        "size": (LARGER[trial.cell.learner], features),
        "noise": ({}, [*features, "noise"]),
    }
    keys = model_spec(trial.cell.learner, trial.population.classifies)
    models, true = {}, {}
    for model, (params, columns) in changes.items():
        models[model] = {**keys, "params": keys["params"] | params, "features": columns}
        fitted = trial.fit(trial.sample, columns=columns, selected=params)
        true[model] = fitted.scores(everyone, trial.metrics)
    # Only the first metric is compared. With a cache, the others need no more fits.
    with tempfile.TemporaryDirectory() as cache:
        for name in trial.metrics:
            report = trial.run_models(
                "compare", models, metrics=[name], baseline="old", cache=cache
            )
            for pair in report.comparisons:
                gap = true[pair.a][name] - true[pair.b][name]
                record = trial.observed(report, f"difference in {name}", pair.difference, gap)
                yield record | {"is_harmless": True}


def advice(trial: Trial) -> Iterator[Record]:
    """Whether a fresh sample, as large as an inconclusive gate asks for, decides that gate.

    The bound lies anywhere within one and a half half-widths of the true score.
    """
    (name,) = trial.metrics
    found = trial.run("cv").models["m"].metrics[name]
    assert found.low is not None and found.high is not None
    true = trial.fit(trial.sample).scores(trial.everyone, [name])[name]
    rule = f"{name} >= {true + trial.rng.uniform(-0.75, 0.75) * (found.high - found.low):.9f}"
    needed = trial.run("cv", require=[rule], ignore=UNBLOCKED).gates[0].needed
    if needed is None:
        return
    if "group" in trial.population.roles:
        needed = round(needed * trial.cell.rows / trial.sample["unit"].nunique())
    if needed <= MOST_ROWS:
        trial.sample = trial.population.draw(trial.rng, needed)
        outcome = trial.run("cv", require=[rule], ignore=UNBLOCKED).gates[0].outcome
        yield {"of": "advice", "found": outcome != "inconclusive"}


def _chances(frame: pd.DataFrame) -> dict[str, pd.Series]:
    """Each item's chance of a right answer from two models, which find the same items hard."""
    return {
        "old": special.expit(1.0 + 2 * frame["x0"]),
        "new": special.expit(1.3 + 2 * frame["x0"] + frame["x1"]),
    }


def _true_chances(trial: Trial) -> dict[str, float]:
    frame = trial.population.draw(trial.rng, 2_000_000)
    return {model: float(chances.mean()) for model, chances in _chances(frame).items()}


def items(trial: Trial) -> Iterator[Record]:
    """`score --value`: one try at each item, marked right or wrong, and then several tries."""
    true, frame = trial.once(_true_chances), trial.sample
    for tries, of in ((1, "one try"), (TRIES, f"{TRIES} tries")):
        lines = [
            frame.assign(item=frame.index, model=model, right=trial.rng.binomial(1, chances))
            for model, chances in _chances(frame).items()
            for _ in range(tries)
        ]
        report = resample_cli.score(
            pd.concat(lines, ignore_index=True),
            id="item",
            value="right",
            model_column="model",
            seed=trial.number,
            **trial.population.roles,
        )
        found, pair = report.models["old"].metrics["mean"], report.comparisons[0]
        yield trial.observed(report, "mean", found, true["old"]) | {"of": f"mean of {of}"}
        gap = true[pair.a] - true[pair.b]
        record = trial.observed(report, "difference in mean", pair.difference, gap)
        yield record | {"of": f"difference, {of}"}
