"""The trials: each runs the product on a sample, and notes the truth beside what it said."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from itertools import combinations
from unittest import mock

import numpy as np
import pandas as pd

import resample_cli
from calibration import explaining, gating, margins, panels, stopping, truth
from calibration.cells import Cell
from calibration.trial import STRONGER, Record, Trial, figures, tested_model_rows, textbook
from resample_cli.metrics import METRICS
from resample_cli.report import Interval, ReportData

_OBSTACLE = "resample_cli.features.auto_repeats.stopping._obstacle"


def evaluate(trial: Trial) -> Iterator[Record]:
    """`cv`, `holdout`, `nested` and `bootstrap`, against the model that would be shipped."""
    report = trial.run(trial.cell.trial)
    assert report.plan is not None
    result = report.models["m"]
    rows = tested_model_rows(trial) if report.plan.splits == 1 else trial.sample
    true = trial.fit(rows, selected=result.selected).scores(
        trial.judged_rows(report), trial.metrics
    )
    scores = result.slices["segment=inside"].metrics if result.slices else result.metrics
    for name in trial.metrics:
        yield trial.observed(report, name, scores[name], true[name])


def _population_statistics(trial: Trial) -> dict[str, float]:
    frame = trial.population.draw(trial.rng, 2_000_000)
    y = frame["y"]
    return {
        "mean(y)": y.mean(),
        "median(y)": y.median(),
        "std(y)": y.std(),
        "corr(x0,y)": y.corr(frame["x0"]),
    }


def statistics(trial: Trial) -> Iterator[Record]:
    report = resample_cli.bootstrap(trial.sample, statistics=trial.metrics, seed=trial.number)
    true = trial.once(_population_statistics)
    for name in trial.metrics:
        yield trial.observed(report, name, report.statistics[name], true[name])


def _given_model(trial: Trial) -> tuple[truth.Fitted, dict[str, float]]:
    group_size = getattr(trial.population, "group_size", 0)
    model = trial.fit(trial.population.draw(trial.rng, max(500, 20 * group_size)))
    everyone = trial.population.everyone(trial.rng, 10**6)
    return model, model.scores(everyone, trial.metrics)


def _given_rivals(trial: Trial) -> dict[str, truth.Fitted]:
    """One fit, applied to each of the equal blocks, so that these models are exactly as good."""
    frame, columns = trial.population.draw(trial.rng, 2_000), trial.blocks(False)
    first = trial.fit(frame, columns=columns["m0"])
    models = {name: first.on_columns(own) for name, own in columns.items()}
    name, own = trial.blocks(True).popitem()
    return models | {name: trial.fit(frame, columns=own)}


def _scored(trial: Trial, models: Mapping[str, truth.Fitted], frame: pd.DataFrame) -> ReportData:
    roles = trial.population.roles
    columns, options = dict(frame[["y", *roles.values()]].items()), trial.options | roles
    if not trial.population.classifies:
        columns |= {name: model.predict(frame) for name, model in models.items()}
        return resample_cli.score(pd.DataFrame(columns), target="y", preds=list(models), **options)
    for name, model in models.items():
        chances = model.probabilities(frame, len(model.estimator.classes_))
        columns |= {f"{name}_{label}": column for label, column in enumerate(chances.T)}
    prefixes = [f"{name}_" for name in models]
    return resample_cli.score(pd.DataFrame(columns), target="y", proba_prefixes=prefixes, **options)


def _tested(report: ReportData, stronger: bool, by_split: ReportData | None = None) -> Record:
    """A false alarm is any winner among equals. Power is the better model beating the first."""
    pairs = [
        pair
        for pair in report.comparisons
        if not stronger or (pair.a.startswith("m0") and pair.b.startswith(f"m{STRONGER}"))
    ]
    found = [pair.better is not None and (not stronger or pair.better == pair.b) for pair in pairs]
    record = {"of": "power" if stronger else "false alarms", "found": any(found)}
    if len(report.comparisons) == 1 and by_split is None:
        # For a replay: the side of 0 on which the difference counts as found. 0 is either.
        (pair,) = pairs
        side = -1 if report.higher_is_better[pair.metric] else 1
        record |= {**figures(pair.difference), "side": side if stronger else 0}
    splits = by_split or report
    if splits.plan is not None and splits.command == "compare":
        record |= _textbook_tests(splits, stronger)
    return record


def _textbook_tests(report: ReportData, stronger: bool) -> Record:
    """With Holm's first step, which is Bonferroni's, where there are several pairs."""
    scores = {name: next(iter(model.metrics.values())) for name, model in report.models.items()}
    pairs = list(combinations(scores, 2))
    strict = report.model_copy(update={"level": 1 - (1 - report.level) / len(pairs)})
    found = {"naive": False, "plain": False}
    for first, second in [("m0", f"m{STRONGER}")] if stronger else pairs:
        gaps = np.array(scores[first].scores, float) - np.array(scores[second].scores, float)
        for name, (low, high) in textbook(gaps.mean(), gaps.tolist(), strict).items():
            found[name] |= bool(low > 0 or high < 0)
    return found


def score(trial: Trial) -> Iterator[Record]:
    if not trial.cell.population.startswith("rival"):
        model, true = trial.once(_given_model)
        report = _scored(trial, {"m": model}, trial.sample)
        for name, found in next(iter(report.models.values())).metrics.items():
            yield trial.observed(report, name, found, true[name])
        return
    models = trial.once(_given_rivals)
    for stronger in (False, True):
        report = _scored(trial, {n: models[n] for n in trial.blocks(stronger)}, trial.sample)
        yield _tested(report, stronger)
        if not stronger:
            name = f"difference in {trial.metrics[0]}"
            yield trial.observed(report, name, report.comparisons[0].difference, 0.0)


def compare(trial: Trial) -> Iterator[Record]:
    metric = trial.metrics[0]
    yield _tested(trial.run("compare", trial.blocks(False)), False)
    columns = trial.blocks(True)
    report = trial.run("compare", columns)
    yield _tested(report, True)
    pair = next(p for p in report.comparisons if (p.a, p.b) == ("m0", f"m{STRONGER}"))
    judged = trial.judged_rows(report)
    first, second = (
        trial.fit(trial.sample, columns=columns[name]).scores(judged, [metric])[metric]
        for name in (pair.a, pair.b)
    )
    a, b = (np.array(report.models[n].metrics[metric].scores, float) for n in (pair.a, pair.b))
    record = trial.observed(report, f"difference in {metric}", pair.difference, first - second)
    yield record | textbook(pair.difference.estimate, (a - b).tolist(), report)


def rank(trial: Trial) -> Iterator[Record]:
    metric, kind = METRICS[trial.metrics[0]], trial.options["rows"]
    for stronger in (False, True):
        columns, by_split = trial.blocks(stronger), None
        if kind == "folds":
            by_split = trial.run("compare", columns)
            table = {n: model.metrics[metric.name].scores for n, model in by_split.models.items()}
        else:
            # Each data set is a small test set of its own, so the cell's rows count data sets.
            models = trial.once(_given_rivals)
            sets = [trial.population.draw(trial.rng, 12) for _ in range(trial.cell.rows)]
            table = {
                name: [models[name].scores(one, [metric.name])[metric.name] for one in sets]
                for name in columns
            }
        report = resample_cli.rank(
            pd.DataFrame(table),
            rows=kind,
            lower_is_better=not metric.higher_is_better,
            **({"folds": 5} if kind == "folds" else {}),
        )
        yield _tested(report, stronger, by_split)


def _expected_curve(trial: Trial) -> dict[str, float]:
    """The mean scores of models fitted on a quarter of a five-fold training part, and on all."""
    metric, lines = trial.metrics[0], []
    for _ in range(1_500):
        whole, fresh = (
            trial.population.draw(trial.rng, n) for n in (trial.cell.rows * 4 // 5, 500)
        )
        quarter = whole.iloc[: len(whole) // 4]
        small, large = trial.fit(quarter), trial.fit(whole)
        tested = [(small, quarter), (small, fresh), (large, fresh)]
        lines.append([model.scores(rows, [metric])[metric] for model, rows in tested])
    trained, held_out, at_full_size = np.mean(lines, axis=0).tolist()
    return {"held-out": held_out, "training": trained, "gain in": at_full_size - held_out}


def curve(trial: Trial) -> Iterator[Record]:
    report, metric = trial.run("curve"), trial.metrics[0]
    result, true = report.models["m"], trial.once(_expected_curve)
    assert result.gain is not None
    found = {
        "held-out": result.curve[0].metrics[metric],
        "training": result.curve[0].train[metric],
        "gain in": result.gain.difference,
    }
    for side, interval in found.items():
        yield trial.observed(report, f"{side} {metric}", interval, true[side])


def size(trial: Trial) -> Iterator[Record]:
    """Whether as many rows as `size` asks for bring the estimate that near the truth."""
    model, true = trial.once(_given_model)
    reach = trial.options["half_width"]
    report = resample_cli.size(rate=true["accuracy"], half_width=reach)
    assert report.rows is not None
    found = model.scores(trial.population.draw(trial.rng, report.rows), ["accuracy"])["accuracy"]
    interval = Interval(estimate=found, low=found - reach, high=found + reach, method="size")
    yield trial.observed(report, "± accuracy", interval, true["accuracy"])


TRIALS: dict[str, Callable[[Trial], Iterator[Record]]] = {
    **dict.fromkeys(("cv", "holdout", "nested", "bootstrap"), evaluate),
    **{trial.__name__: trial for trial in (statistics, score, compare, rank, curve, size)},
    **{
        trial.__name__: trial
        for trial in (
            explaining.gaps,
            explaining.importance,
            explaining.slices,
            explaining.permutations,
            gating.gate,
            gating.pair,
            gating.equals,
            gating.change,
            gating.advice,
            gating.items,
            margins.margin,
            panels.backtest,
            stopping.stopping,
        )
    },
}


def replicate(cell: Cell, number: int) -> list[Record]:
    """A run that stops early cannot be replayed, so only the cells about stopping do."""
    may_stop = cell.trial == "stopping" or cell.options.get("repeats") == "auto"
    every_repeat = mock.patch(_OBSTACLE, return_value="the study makes every repeat")
    try:
        with nullcontext() if may_stop else every_repeat:
            return list(TRIALS[cell.trial](Trial(cell, number)))
    except resample_cli.InputError as error:
        # Such as a sample that happens to hold one row of a rare class.
        return [{"of": "refused", "why": error.problem}]
