"""Run a job over many splits, and gather each model's results."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from resample_cli.engine.cache.store import SplitEntries
from resample_cli.engine.fitting.predict import finish
from resample_cli.engine.inner_search import chosen_by
from resample_cli.engine.job import Job, SplitResult
from resample_cli.engine.model import Model
from resample_cli.engine.parallel.runner import Runner
from resample_cli.engine.probes.faults import fault_findings, faults_in
from resample_cli.engine.shortcuts import leave_one_out
from resample_cli.engine.task import InnerWork, Work
from resample_cli.metrics import Metric
from resample_cli.records import Failure, Finding, Outcomes, Plan, Predictions, Progress, Split

Summary = TypeVar("Summary")
_SUMMARISED = SplitResult()


@dataclass(frozen=True)
class PlanRun:
    """One model on the splits of one plan."""

    results: Sequence[SplitResult]
    predictions: Predictions
    # What each split's model says of its own training rows, where that was kept.
    trained: Predictions | None = None


@dataclass(frozen=True)
class ModelRun:
    """One model on every plan, by the plan's name. After a failure on any split, it has none."""

    model: Model
    plans: Mapping[str, PlanRun] = field(default_factory=dict)
    failure: Failure | None = None
    # A searched model's result on the split that is run only for its choice.
    chosen_on_all: SplitResult | None = None
    # What running the model showed, beside its estimator's own warnings.
    findings: Sequence[Finding] = ()

    @property
    def results(self) -> list[SplitResult]:
        return [result for plan in self.plans.values() for result in plan.results]

    @property
    def warnings(self) -> Counter[str]:
        total: Counter[str] = Counter()
        for result in self.results:
            if result.warnings:
                total.update(result.warnings)
        return total


@dataclass(frozen=True)
class Order:
    """What a backend is asked for. It is given its models apart from the job."""

    job: Job
    plans: Mapping[str, Plan]
    runner: Runner
    progress: Progress
    train_metrics: Sequence[Metric] = ()
    # One more split, on which only the searched models run.
    choosing: Split | None = None


def fit_on_every_split(models: Sequence[Model], order: Order) -> list[ModelRun]:
    """The backend of the models that are fitted here."""
    job = replace(order.job, models=models)
    return Gatherer(replace(order, job=job)).gather()


class Gatherer:
    """Runs an order's job on all its plans at once, so that workers start only once.

    Splits may finish in any order; the result is that of running them in turn.
    """

    def __init__(self, order: Order) -> None:
        self.order = order
        self.job = order.job
        self.splits: list[Split] = []
        # The numbers that each plan's splits have among all of them.
        self._numbers: dict[str, range] = {}
        for name, plan in order.plans.items():
            self._numbers[name] = range(len(self.splits), len(self.splits) + len(plan.splits))
            self.splits += plan.splits
        self._all = self.splits if order.choosing is None else [*self.splits, order.choosing]
        self._results: list[dict[int, SplitResult]] = [{} for _ in self.job.models]
        self._first_failure = [len(self._all)] * len(self.job.models)

    def _wanted(self, number: int) -> list[int]:
        return [
            position
            for position, model in enumerate(self.job.models)
            if number not in self._results[position]
            and number < self._first_failure[position]
            and (model.searched or number < len(self.splits))
        ]

    def _keep(self, number: int, position: int, result: SplitResult) -> None:
        if result.train_outcomes is not None:
            trained = replace(result.train_outcomes, target=self.job.dataset.target)
            scores = {metric.name: metric.score(trained) for metric in self.order.train_metrics}
            result = replace(
                result,
                train_scores=scores,
                train_outcomes=trained if self.job.keeps_training else None,
            )
        if result.failure is not None:
            self._first_failure[position] = min(self._first_failure[position], number)
        self._results[position][number] = result

    def gather(self) -> list[ModelRun]:
        """Run every split, and sort the results by model and plan."""
        self._run()
        return [self._model_run(position) for position in range(len(self.job.models))]

    def _run(self) -> None:
        """Run each split that neither a shortcut nor the cache can answer."""
        runner, progress = self.order.runner, self.order.progress
        self._solve_leave_one_out()
        job, entries = self.job, None
        if runner.cache is not None:
            fingerprints = runner.cache.fingerprints(job)
            entries = partial(SplitEntries, runner.cache, job, fingerprints)
            self._load(entries)
            if any(fingerprint and fingerprint.is_watched for fingerprint in fingerprints):
                job = replace(job, watch=runner.cache.watch)
        # The split for choosing has the most rows, so it goes first.
        in_turn = [*range(len(self.splits), len(self._all)), *range(len(self.splits))]
        numbers = [number for number in in_turn if self._wanted(number)]
        progress.add(len(numbers))
        searched = self._search(job) if len(self._all) == 1 and numbers else {}
        work, unfinished = Work(job, self._all, searched), set(numbers)
        with closing(runner.execute(work, numbers, self._wanted)) as finished:
            for number, results in finished:
                stored = None if entries is None else entries(self._all[number])
                for position, result in results.items():
                    if stored is not None:
                        stored.store(position, result)
                    self._keep(number, position, result)
                if number in unfinished and not self._wanted(number):
                    unfinished.remove(number)
                    progress.advance()

    def _search(self, job: Job) -> dict[int, SplitResult]:
        """Make the searches of a single split, with its inner folds side by side."""
        (split,), wanted = self._all, self._wanted(0)
        job, positions = job.for_split(split), [p for p in wanted if job.models[p].searched]
        if not positions:
            return {}
        assert job.tuner is not None and job.tuner.inner is not None
        inner = job.tuner.inner(split.train())
        work = InnerWork(replace(job, threads=max(1, job.threads // len(inner))), inner)
        runner, progress = self.order.runner, self.order.progress
        progress.add(len(inner))
        folds = {}
        with closing(runner.execute(work, range(len(inner)), lambda _: positions)) as finished:
            for number, results in finished:
                folds[number] = results
                progress.advance()
        return {
            p: chosen_by(job.models[p], job.tuner, [folds[number][p] for number in sorted(folds)])
            for p in positions
        }

    def _load(self, entries: Callable[[Split], SplitEntries]) -> None:
        for number, split in enumerate(self._all):
            stored = entries(split)
            for position in self._wanted(number):
                if (result := stored.load(position)) is not None:
                    self._keep(number, position, result)

    def _solve_leave_one_out(self) -> None:
        job, splits = self.job, self.splits
        if not job.leaves_one_out or job.with_training or job.with_coefficients or job.probes:
            return
        rows, target = np.concatenate([split.test for split in splits]), job.dataset.target
        for position, model in enumerate(job.models):
            candidate = model.candidates[0]
            if model.searched or not leave_one_out.applies(job.dataset, candidate):
                continue
            start = time.perf_counter()
            predicted = leave_one_out.left_out_predictions(job.dataset, candidate, rows)
            solved = np.flatnonzero(np.isfinite(predicted))
            outcomes = Outcomes(target, target.values[rows[solved]], predicted[solved])
            outcomes = finish(outcomes, candidate)
            seconds = (time.perf_counter() - start) / len(rows)
            for line, number in enumerate(solved.tolist()):
                part = outcomes.take(slice(line, line + 1))
                self._results[position][number] = SplitResult(part, fit_seconds=seconds)

    def _model_run(self, position: int) -> ModelRun:
        model, results = self.job.models[position], self._results[position]
        if (failure := self._failure(position)) is not None:
            return ModelRun(model, failure=failure)
        names = [
            fault
            for name, plan in self.order.plans.items()
            for fault in faults_in([results[one].probed for one in self._numbers[name]], plan)
        ]
        faults = fault_findings(model.name, names)
        plans = {
            name: self._plan_run(plan, [results.pop(number) for number in self._numbers[name]])
            for name, plan in self.order.plans.items()
        }
        return ModelRun(model, plans, chosen_on_all=results.get(len(self.splits)), findings=faults)

    def _failure(self, position: int) -> Failure | None:
        failed = self._first_failure[position]
        if failed == len(self._all):
            return None
        failure = self._results[position][failed].failure
        assert failure is not None
        return replace(failure, message=failure.message + self._which_split(failed))

    def _which_split(self, number: int) -> str:
        if note := self._all[number].note:
            return f" ({note})"
        return f" (in split {number})" if len(self.splits) > max(number, 1) else ""

    def _plan_run(self, plan: Plan, results: list[SplitResult]) -> PlanRun:
        parts = [result.outcomes for result in results if result.outcomes is not None]
        parts[0] = replace(parts[0], target=self.job.for_split(plan.splits[0]).dataset.target)
        # The predictions hold the outcomes now, and a second copy would only take memory.
        emptied = [replace(result, outcomes=None, train_outcomes=None) for result in results]
        trained = [r.train_outcomes for r in results if r.train_outcomes is not None]
        return PlanRun(emptied, Predictions.of_splits(parts, plan.splits), on_training(trained))


class Summariser(Gatherer, Generic[Summary]):
    """Runs a job on very many plans, and keeps only a summary of each.

    It summarises a model's predictions on a plan as soon as they are whole, and frees them.
    """

    def __init__(self, order: Order, summary_of: Callable[[Plan, Predictions], Summary]) -> None:
        super().__init__(order)
        self._summary_of = summary_of
        self._plan_of = [name for name, numbers in self._numbers.items() for _ in numbers]
        self._done: Counter[tuple[int, str]] = Counter()
        self._summaries: dict[tuple[int, str], Summary] = {}

    def summarise(self) -> list[list[Summary] | Failure]:
        """For each model: its summary of every plan, in order, or why it failed on one."""
        self._run()
        return [
            self._failure(position) or [self._summaries[position, name] for name in self._numbers]
            for position in range(len(self.job.models))
        ]

    def _keep(self, number: int, position: int, result: SplitResult) -> None:
        super()._keep(number, position, result)
        name, results = self._plan_of[number], self._results[position]
        if result.failure is None:
            self._done[position, name] += 1
        if self._done[position, name] == len(self._numbers[name]):
            plan = self.order.plans[name]
            run = self._plan_run(plan, [results[own] for own in self._numbers[name]])
            self._summaries[position, name] = self._summary_of(plan, run.predictions)
            results |= dict.fromkeys(self._numbers[name], _SUMMARISED)


def on_training(parts: Sequence[Outcomes]) -> Predictions | None:
    """Each split's outcomes on its training rows, end to end. None without any."""
    if not parts:
        return None
    joined = Outcomes.join(parts)
    assert joined.rows is not None
    splits = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return Predictions(joined, joined.rows, splits)
