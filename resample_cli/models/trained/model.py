"""A trained model as the engine sees it, and what the tested rows show about it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from resample_cli.checks.kept_rows import modesty_of, seen_share
from resample_cli.checks.memorised import memorised_doubts
from resample_cli.checks.seen_rows import seen_at_least
from resample_cli.data.encodings import is_never_wrong_at_its_ends
from resample_cli.engine.fitting.outputs import predicted_by, probabilities_by
from resample_cli.engine.fitting.preprocess import frame_for
from resample_cli.engine.given_model import GivenModel
from resample_cli.engine.job import Job
from resample_cli.engine.own_code.held import held_estimators
from resample_cli.engine.own_code.modules import import_closure
from resample_cli.engine.probes.batches import (
    DEPENDS_ON_INDEX,
    batch_faults,
    batch_of,
    depends_on_index,
)
from resample_cli.engine.probes.faults import (
    ENCODES_TEST_ROWS,
    SCORES_DISAGREE,
    fault_findings,
    may_run_own_code,
    scores_disagree,
)
from resample_cli.engine.probes.probe import Arrays, Fitted, run_probes
from resample_cli.engine.probes.step_outputs import ENCODED_ROWS, holds_a_feature, makes_a_feature
from resample_cli.errors import USER_FAILURES
from resample_cli.estimators.introspection import parts_of
from resample_cli.models.trained import rescaled
from resample_cli.models.trained.adapter import Adapter, unwrapped
from resample_cli.models.trained.best_scores import best_scores, stopped_on_doubts
from resample_cli.models.trained.inner_rows import rows_given_to
from resample_cli.models.trained.vocabulary import vocabulary_doubts
from resample_cli.pickling import trace
from resample_cli.records import (
    Dataset,
    Finding,
    Floats,
    Ints,
    Plan,
    RawColumn,
    Split,
    Target,
)


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainedModel(GivenModel):
    predictor: Adapter
    came_trained: bool = True
    # The columns in the form that it expects.
    own_columns: Mapping[str, RawColumn]
    # The share of the tested rows that its sketch of the training rows shows, if it shows any.
    sketched_share: float | None = None
    # The mean and the deviation that its scaler learned of each column.
    scales: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def _as_it_reads(self, dataset: Dataset) -> Dataset:
        return replace(dataset, raw={**dataset.raw, **self.own_columns})

    def query(self, dataset: Dataset, rows: Ints) -> pd.DataFrame:
        if self.predictor.cells is not None:
            return self.predictor.cells.take(rows)
        return frame_for(self._as_it_reads(dataset), self.candidates[0], rows)

    def probed(self, job: Job, split: Split) -> Arrays:
        dataset = self._as_it_reads(job.dataset)
        return run_probes(
            job.probes, Fitted(dataset, self.candidates[0], split.test, self.predictor)
        )

    def findings_on(self, dataset: Dataset, plan: Plan) -> list[Finding]:
        rows = np.unique(np.concatenate([split.test for split in plan.splits]))
        found = []
        if self.sketched_share is None:
            ask = partial(self._numbers, dataset.target)
            found = self._seen_findings(dataset, rows)
            found = found or self._vocabulary_findings(dataset, rows)
            found = found or list(memorised_doubts(self, ask, dataset, plan))
        if not found and not self.sketched_share:
            found = self._encoding_findings(dataset, rows[:ENCODED_ROWS])
        found += self._scale_findings(dataset, rows[:: len(rows) // rescaled.ROWS + 1])
        return found + self._batch_findings(dataset, rows) + self._stopping_findings(dataset, rows)

    def _scale_findings(self, dataset: Dataset, rows: Ints) -> list[Finding]:
        target, truth = dataset.target, dataset.target.values[rows]
        if not self.scales or not (target.classes is None or self.gives_probabilities):
            return []

        def error_on(frame: pd.DataFrame) -> Floats:
            said = self._numbers(target, frame)
            return (
                np.abs(truth - said)
                if target.classes is None
                else 1 - said[range(len(rows)), truth]
            )

        frame = self.query(dataset, rows)
        # A model that cannot take these rows is reported when it predicts.
        with suppress(*USER_FAILURES):
            return list(rescaled.other_scale_doubts(self.name, self.scales, frame, error_on))
        return []

    def _vocabulary_findings(self, dataset: Dataset, rows: Ints) -> list[Finding]:
        model = unwrapped(self.predictor.model)
        if not any(hasattr(part, "idf_") for part in parts_of(model, with_clones=True)):
            return []
        tested = self.predictor.query(self.query(dataset, rows))
        return list(vocabulary_doubts(self.name, model, tested))

    def _encoding_findings(self, dataset: Dataset, rows: Ints) -> list[Finding]:
        """A step may have taken its means from a whole table, of which the tested rows are part."""
        pipeline = unwrapped(self.predictor.model)
        if len(dataset.target.class_names) != 2:
            return []
        target = replace(dataset.target, values=dataset.target.values[rows])
        is_of_own_targets = partial(is_never_wrong_at_its_ends, target=target)
        is_encoded = may_run_own_code(pipeline) and holds_a_feature(
            pipeline, self._as_it_reads(dataset), lambda values: is_of_own_targets(values[rows])
        )
        if not is_encoded and isinstance(pipeline, Pipeline) and len(pipeline) > 1:
            frame = self.predictor.query(self.query(dataset, rows))
            is_encoded = makes_a_feature(pipeline[:-1], frame, is_of_own_targets)
        return fault_findings(self.name, [ENCODES_TEST_ROWS] if is_encoded else [])

    def _numbers(self, target: Target, frame: pd.DataFrame) -> Floats:
        read = predicted_by if target.classes is None else probabilities_by
        return read(self.predictor, frame, target, len(frame))

    def _stopping_findings(self, dataset: Dataset, rows: Ints) -> list[Finding]:
        adapter, target = self.predictor, dataset.target
        kept = [score for one in with_held(adapter.model) for score in best_scores(one)]
        has_two_chances = len(target.class_names) == 2 and self.gives_probabilities
        if not kept or not (target.classes is None or has_two_chances):
            return []
        frame, truth = self.query(dataset, rows), target.values[rows]
        # A model that cannot take these rows is reported when it predicts.
        with suppress(*USER_FAILURES):
            if target.classes is None:
                said = adapter.predict(frame).ravel()
            else:
                truth = target.decode(truth) == adapter.classes_[-1]
                said = adapter.predict_proba(frame)[:, -1]
            return list(stopped_on_doubts(self.name, kept, truth.astype(float), said.astype(float)))
        return []

    def _batch_findings(self, dataset: Dataset, rows: Ints) -> list[Finding]:
        adapter = self.predictor
        if not may_run_own_code(adapter.model):
            return []
        answers: list[Callable[[pd.DataFrame], Any]] = [adapter.predict]
        if dataset.target.classes is not None:
            # Labels may be cut at a quantile of the batch, although the probabilities are steady.
            classes = pd.Index(dataset.target.classes.levels)
            answers = [lambda some: classes.get_indexer(pd.Index(adapter.predict(some).ravel()))]
        if self.gives_probabilities:
            answers.append(adapter.predict_proba)
        batch = batch_of(partial(self.query, dataset), rows)
        faults = batch_faults(answers, batch)
        if depends_on_index(answers[-1], batch):
            faults.append(DEPENDS_ON_INDEX)
        if scores_disagree(adapter, batch):
            faults.append(SCORES_DISAGREE)
        return fault_findings(self.name, faults)

    def _seen_findings(self, dataset: Dataset, rows: Ints) -> list[Finding]:
        adapter = self.predictor
        frame, truth = self.query(dataset, rows), dataset.target.decode(dataset.target.values[rows])
        tested, modesty = adapter.query(frame), cache(lambda: self._modesty(frame, truth))
        is_second = truth == (adapter.classes_[-1] if self.gives_probabilities else None)
        model, *held = with_held(adapter.model)
        asked = [(model, tested)]
        asked += ((one, rows_given_to(one, lambda: adapter.predict(frame), tested)) for one in held)
        share = max(
            seen_share(one, own, truth, is_second, modesty) for one, own in asked if own is not None
        )
        return [seen_at_least(self.name, share)] if share else []

    def _modesty(self, frame: pd.DataFrame, truth: Any) -> float:
        adapter = self.predictor
        if self.gives_probabilities:
            return modesty_of(truth[:, None] == adapter.classes_, adapter.predict_proba(frame))
        return modesty_of(truth[:, None], adapter.predict(frame).reshape(-1, 1))

    def trained_object(self) -> Any:
        return self.predictor.model

    def own_code(self) -> set[Path]:
        try:
            files = import_closure(trace(self.predictor.model).modules).own.values()
        except USER_FAILURES:
            # What cannot be pickled, such as an ONNX session, came from no pickle either.
            return set()
        return {file.resolve() for file in files}


def with_held(model: Any) -> list[Any]:
    """The model and, if it is a function or an object of the user's, the estimators in it."""
    model = unwrapped(model)
    return [model, *held_estimators(model)] if may_run_own_code(model) else [model]
