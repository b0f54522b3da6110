"""Fit any number of candidates on one split, doing once whatever they have in common."""

import traceback
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from resample_cli.engine.coefficients import coefficients
from resample_cli.engine.predict import Needs, finish, predict
from resample_cli.engine.shortcuts import Answers, families
from resample_cli.engine.stage import Effort, Stage, first_stage
from resample_cli.errors import cause
from resample_cli.records import Candidate, Dataset, Ints, Outcomes

NO_QUERY = np.empty(0)


@dataclass(frozen=True)
class Failure:
    message: str
    trace: str = ""


@dataclass(frozen=True)
class Fit:
    # One per set of rows asked about.
    outcomes: Sequence[Outcomes]
    # Pieces of work, each shared with the candidates that hold the same object.
    efforts: Sequence[Effort]
    coefficients: dict[str, float] = field(default_factory=dict)
    is_complete: bool = True


Results = Iterator[tuple[int, Fit | Failure]]


@dataclass(frozen=True)
class SharedFits:
    """Yields results one by one, so that only one fitted model is held at a time."""

    dataset: Dataset
    candidates: Sequence[Candidate]
    train: Ints
    queries: Sequence[Ints]
    needs: Needs
    seed: int
    threads: int
    with_coefficients: bool = False

    def results(self) -> Results:
        everyone = range(len(self.candidates))
        for members in self._grouped(
            everyone, lambda c: (c.features, c.preprocess, c.target_transform)
        ):
            effort = Effort(is_preprocessing=True)
            try:
                with effort.spent():
                    candidate = self.candidates[members[0]]
                    stage = first_stage(
                        self.dataset, candidate, self.train, self.queries, self.seed, self.threads
                    )
            except Exception as error:
                yield from _failed(members, error)
            else:
                yield from self._descend(stage, members, 0, [effort])

    def _grouped(
        self, members: Sequence[int], key: Callable[[Candidate], Hashable]
    ) -> list[list[int]]:
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for member in members:
            groups[key(self.candidates[member])].append(member)
        return list(groups.values())

    def _descend(
        self, stage: Stage, members: list[int], depth: int, efforts: list[Effort]
    ) -> Results:
        finished = [member for member in members if len(self.candidates[member].steps) == depth]
        yield from self._fit_all(stage, finished, efforts)
        going_on = [member for member in members if len(self.candidates[member].steps) > depth]
        for alike in self._grouped(going_on, lambda candidate: candidate.steps[depth].key):
            effort = Effort()
            try:
                with effort.spent():
                    following = stage.through(self.candidates[alike[0]].steps[depth])
            except Exception as error:
                yield from _failed(alike, error)
            else:
                yield from self._descend(following, alike, depth + 1, [*efforts, effort])

    def _fit_all(self, stage: Stage, members: list[int], efforts: list[Effort]) -> Results:
        groups = self._grouped(members, lambda candidate: candidate.estimator.key)
        left = {self.candidates[alike[0]].estimator: alike for alike in groups}
        for solve, family in () if self.with_coefficients else families(stage, list(left)):
            effort = Effort()
            try:
                with effort.spent():
                    solved = solve(stage, family)
            except Exception:
                # Plain fits will show which candidate fails, and why.
                continue
            for estimator, answers in zip(family, solved, strict=True):
                if answers is not None:
                    yield from self._fit(stage, left.pop(estimator), [*efforts, effort], answers)
        for alike in left.values():
            yield from self._fit(stage, alike, efforts)

    def _fit(
        self,
        stage: Stage,
        members: list[int],
        efforts: list[Effort],
        answers: Sequence[Answers] = (),
    ) -> Results:
        """These candidates differ at most in their threshold. `answers` come from a shortcut."""
        thresholds = [self.candidates[member].threshold is not None for member in members]
        target, effort, found = self.dataset.outcome, Effort(), {}
        asked: list[tuple[Any, Any]] = [(answer, NO_QUERY) for answer in answers]

        def predicted(wanted: Needs) -> list[Outcomes]:
            needs = replace(
                wanted,
                labels=wanted.labels and not all(thresholds),
                probabilities=wanted.probabilities or any(thresholds),
            )
            with effort.spent(on_predicting=True):
                return [
                    predict(source, query, target, target.values[rows], needs)
                    for (source, query), rows in zip(asked, self.queries, strict=True)
                ]

        try:
            if not answers:
                with effort.spent():
                    estimator = stage.fit(self.candidates[members[0]].estimator)
                    found = coefficients(estimator, stage, target) if self.with_coefficients else {}
                asked = [(estimator, query) for query in stage.queries]
            try:
                raw, is_complete = predicted(self.needs), True
            except Exception:
                if self.needs.least is None:
                    raise
                raw, is_complete = predicted(self.needs.least), False
            finished = [[finish(part, self.candidates[m]) for part in raw] for m in members]
        except (Exception, SystemExit) as error:
            yield from _failed(members, error)
        else:
            for member, outcomes in zip(members, finished, strict=True):
                yield member, Fit(outcomes, [*efforts, effort], found, is_complete)


def _failed(members: Sequence[int], error: BaseException) -> Results:
    failure = Failure(cause(error), "".join(traceback.format_exception(error)))
    return ((member, failure) for member in members)
