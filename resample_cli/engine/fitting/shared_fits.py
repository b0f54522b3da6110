"""Fit any number of candidates on one split, doing once whatever they have in common."""

import traceback
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from operator import attrgetter
from typing import Any

import numpy as np

from resample_cli.engine.fitting.coefficients import coefficients
from resample_cli.engine.fitting.predict import Needs, finish, predict
from resample_cli.engine.fitting.split_data import SplitData, preprocessed, targets_of, weights_of
from resample_cli.engine.fitting.stats import FitStats
from resample_cli.engine.job import Job
from resample_cli.engine.probes.faults import faults_of
from resample_cli.engine.probes.probe import Arrays, Fitted, Probe, run_probes
from resample_cli.engine.shortcuts import Answers, families
from resample_cli.engine.shortcuts.answers import warn_again
from resample_cli.engine.shortcuts.selectors import SharedScores
from resample_cli.errors import USER_FAILURES
from resample_cli.estimators.early_stopping import Stopping, rounds_used
from resample_cli.records import Candidate, Categories, Dataset, Failure, Ints, Outcomes, Weights
from resample_cli.text.phrases import cause, listing, quoted

NO_QUERY = np.empty(0)
_SEARCHABLE = ("steps", "estimator", "threshold", "params")
# A candidate's other fields decide the rows and columns that its first step gets. A new field
# counts among them, so that neither the sharing of fits nor the cache can overlook it.
preparation_of = attrgetter(*(one.name for one in fields(Candidate) if one.name not in _SEARCHABLE))


@dataclass(frozen=True)
class CandidateFit:
    # One per set of rows asked about.
    outcomes: Sequence[Outcomes]
    # Pieces of work, each shared with the candidates that hold the same object.
    stats: Sequence[FitStats]
    coefficients: dict[str, float] = field(default_factory=dict)
    serves_any_run: bool = True
    rounds: int | None = None
    probed: Arrays = field(default_factory=dict)


Results = Iterator[tuple[int, CandidateFit | Failure]]


@dataclass(frozen=True)
class SharedFits:
    """Fits candidates on one split. Those with the same first steps share them."""

    job: Job
    candidates: Sequence[Candidate]
    train: Ints
    queries: Sequence[Ints]
    needs: Needs
    with_coefficients: bool = False
    # They are asked about the first of the queries.
    probes: Sequence[Probe] = ()
    seeks_faults: bool = False

    def results(self) -> Results:
        """Yield each candidate's position and fit, so that one fitted model is held at a time."""
        everyone = range(len(self.candidates))
        for members in self._grouped(everyone, preparation_of):
            own_stats = FitStats("preprocess")
            try:
                with own_stats.spent():
                    candidate = self.candidates[members[0]]
                    data = prepared(self.job, candidate, self.train, self.queries)
            except USER_FAILURES as error:
                yield from self._failed(members, error)
            else:
                yield from self._descend(data, members, 0, [own_stats])

    def _grouped(
        self, members: Sequence[int], key: Callable[[Candidate], Hashable]
    ) -> list[list[int]]:
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for member in members:
            groups[key(self.candidates[member])].append(member)
        return list(groups.values())

    def _descend(
        self, data: SplitData, members: list[int], depth: int, stats: list[FitStats]
    ) -> Results:
        """Fit the candidates that have no more steps, and take the others through their next."""
        finished = [member for member in members if len(self.candidates[member].steps) == depth]
        yield from self._fit_all(data, finished, stats)
        going_on = [member for member in members if len(self.candidates[member].steps) > depth]
        shared = SharedScores(data)
        for alike in self._grouped(going_on, lambda candidate: candidate.steps[depth].key):
            own_stats = FitStats()
            try:
                with own_stats.spent():
                    following = shared.through(self.candidates[alike[0]].steps[depth])
            except USER_FAILURES as error:
                yield from self._failed(alike, error)
            else:
                yield from self._descend(following, alike, depth + 1, [*stats, own_stats])

    def _fit_all(self, data: SplitData, members: list[int], stats: list[FitStats]) -> Results:
        """Fit the final estimators: by a shortcut where one applies, and otherwise one by one."""
        groups = self._grouped(members, lambda candidate: candidate.estimator.key)
        left = {self.candidates[alike[0]].estimator: alike for alike in groups}
        needs_estimator = self.with_coefficients or self.probes
        for solve, family in () if needs_estimator else families(data, list(left)):
            own_stats = FitStats()
            try:
                with own_stats.spent():
                    solved = solve(data, family)
            except USER_FAILURES:
                # Plain fits will show which candidate fails, and why.
                continue
            for estimator, answers in zip(family, solved, strict=True):
                if answers is not None:
                    yield from self._fit(data, left.pop(estimator), [*stats, own_stats], answers)
        for alike in left.values():
            yield from self._fit(data, alike, stats)

    def _fit(
        self,
        data: SplitData,
        members: list[int],
        stats: list[FitStats],
        answers: Sequence[Answers] = (),
    ) -> Results:
        """Fit one estimator for candidates that differ at most in their threshold.

        With `answers` from a shortcut, nothing is fitted.
        """
        candidates = [self.candidates[member] for member in members]
        target, fitting, found = self.job.dataset.target, FitStats(), {}
        rounds = None
        try:
            if answers:
                with fitting.spent():
                    warn_again(answers[0].caught)
                asked = [(a, NO_QUERY, rows) for a, rows in zip(answers, self.queries, strict=True)]
            else:
                with fitting.spent():
                    estimator = data.fit(candidates[0].estimator)
                    rounds = None if data.stopping is None else rounds_used(estimator)
                    found = coefficients(estimator, data, target) if self.with_coefficients else {}
                asked = [
                    (estimator, *pair) for pair in zip(data.queries, self.queries, strict=True)
                ]
            raw = predict(asked, target, self.needs.of(candidates), self.job.seed)
            finished = [[finish(one, own) for one in raw.outcomes] for own in candidates]
        except USER_FAILURES as error:
            yield from self._failed(members, error)
        else:
            spent = [*stats, fitting, raw.stats]
            for member, candidate, outcomes in zip(members, candidates, finished, strict=True):
                probed = self._probed(data, candidate, asked[0][0])
                fit = CandidateFit(outcomes, spent, found, raw.serves_any_run, rounds, probed)
                yield member, fit

    def _probed(self, data: SplitData, candidate: Candidate, estimator: Any) -> Arrays:
        job, test = self.job, self.queries[0]
        fitted = Fitted(job.dataset, candidate, test, estimator, data.encoder, data.fitted_steps)
        return run_probes(self.probes, fitted) | (faults_of(fitted) if self.seeks_faults else {})

    def _failed(self, members: Sequence[int], error: BaseException) -> Results:
        failure = failure_of(error, self.job.dataset, self.candidates[members[0]])
        return ((member, failure) for member in members)


def prepared(job: Job, candidate: Candidate, train: Ints, queries: Sequence[Ints]) -> SplitData:
    """Preprocess a split for a candidate, without the rows that its early stopping sets aside."""
    if candidate.early_stopping is None:
        return preprocessed(job.dataset, candidate, train, queries, job.seed, job.threads)
    assert job.validation is not None
    inner = job.validation.split(train, candidate.early_stopping.size)
    asked = [*queries, inner.test]
    data = preprocessed(job.dataset, candidate, inner.train(), asked, job.seed, job.threads)
    targets = targets_of(job.dataset, candidate, inner.test)
    weights = weights_of(job.dataset, candidate, inner.test)
    groups = None if job.dataset.group is None else job.dataset.group.codes[inner.test]
    stopping = Stopping(data.queries[-1], targets, weights, candidate.early_stopping.rounds, groups)
    return replace(data, queries=data.queries[:-1], stopping=stopping)


def failure_of(error: BaseException, dataset: Dataset, candidate: Candidate) -> Failure:
    """What went wrong and, if a pipeline looked for a column that has a role, why it was absent."""
    message, given = cause(error), [feature.name for feature in candidate.features]
    roles: dict[str, Categories | Weights | None] = {
        "group": dataset.group,
        "time": dataset.time,
        "weight": dataset.target.weights,
    }
    for role, column in roles.items() if candidate.preprocess == "raw" else ():
        if column is not None and column.name not in given and repr(column.name) in message:
            message += (
                f". {quoted(column.name)} is the {role}, so the model gets it only if it is listed "
                "under `features`"
            )
    texts = [name for name in given if name in dataset.raw and not dataset.raw[name].is_numeric]
    if candidate.preprocess == "raw" and texts and "could not convert string to float" in message:
        message += (
            f". The model gets {listing(map(quoted, texts), 3)} as text: encode such columns in "
            "its pipeline, or leave them out with --drop"
        )
    if "cat_features must be integer or string" in str(error):
        message += (
            ". CatBoost takes no gap in a category: fill those as the training script did"
            if candidate.preprocess == "raw"
            else ". List a column of codes under `categorical`, and leave `cat_features` out"
        )
    return Failure(message, "".join(traceback.format_exception(error)))
