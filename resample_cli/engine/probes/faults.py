"""Faults that only a fitted model shows. The first splits of every run are probed for them."""

import inspect
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from resample_cli.data.encodings import ROWS_PER_MEAN, is_an_encoding
from resample_cli.engine.fitting.preprocess import frame_for
from resample_cli.engine.fitting.split_data import given_to
from resample_cli.engine.own_code.class_state import (
    emptied,
    filled_containers,
    keeps_counts,
)
from resample_cli.engine.own_code.held import fitted_part, rereads_rows, shared_by_instances
from resample_cli.engine.probes.asking_apart import NEEDS_ORDER_OF_TIME, batch_faults_of_model
from resample_cli.engine.probes.batches import (
    BATCH,
    DEPENDS_ON_BATCH,
    DEPENDS_ON_INDEX,
    DEPENDS_ON_ORDER,
    FAILS_ALONE,
    batch_faults,
    batch_of,
    depends_on_index,
    some_of,
)
from resample_cli.engine.probes.probe import Arrays, Fitted
from resample_cli.engine.probes.step_outputs import ENCODED_ROWS, holds_a_feature, makes_a_feature
from resample_cli.engine.shortcuts.answers import Answers
from resample_cli.errors import USER_FAILURES
from resample_cli.estimators.introspection import parts_of
from resample_cli.records import Finding, Floats, Plan
from resample_cli.report import Code
from resample_cli.text.phrases import quoted

# A model that reloads what its first fit left behind shows that on the second split.
PROBED_SPLITS = 2
# Their estimators treat each row by itself.
_LIBRARIES = ("sklearn.", "lightgbm.", "xgboost.", "catboost.", "imblearn.", "resample_cli.")

ENCODES_TEST_ROWS, OPENS_TABLE = "encodes_test_rows", "opens_table"
SCORES_DISAGREE, REUSES_FIT, RESUMES = "scores_disagree", "reuses_fit", "resumes"
SHARES_FITS, IGNORES_TEST_ROWS = "shares_fits", "ignores_test_rows"
IGNORES_TRAINING, USES_STALE_FILE = "ignores_training", "uses_stale_file"
IGNORES_MODEL_FILE = "ignores_model_file"
# This array is no fault by itself.
ANSWERS = "answers"
# Each message continues the model's name.
FAULTS = {
    DEPENDS_ON_BATCH: Finding(
        Code.MODEL_DIFFERS,
        "predicts a row otherwise alone than among others. So its scores hold only for batches "
        "like these.",
        remedy="Let each step learn only in `fit`, and keep the order of the rows.",
    ),
    DEPENDS_ON_ORDER: Finding(
        Code.MODEL_DIFFERS,
        "gives other predictions when the same rows come in another order.",
        remedy="Return them in the order of the rows, also after a merge or a sort. Let a forecast "
        "go by each row's date.",
    ),
    NEEDS_ORDER_OF_TIME: Finding(
        Code.MODEL_DIFFERS,
        "goes by the order of its rows, but it gets them as they are in the file, which is not in "
        "order of time.",
        remedy="Sort the file, oldest first, or let the model go by each row's date.",
    ),
    DEPENDS_ON_INDEX: Finding(
        Code.MODEL_DIFFERS,
        "gives other predictions when the same rows have other numbers in their index. In a sorted "
        "file, those numbers give the target away.",
        remedy="Keep the index out of the features, as with `reset_index(drop=True)`.",
    ),
    FAILS_ALONE: Finding(
        Code.MODEL_DIFFERS,
        "fails when it is asked about a single row, as a service would ask.",
        remedy="Let each step learn only in `fit`, and keep the shape of one row's table.",
    ),
    ENCODES_TEST_ROWS: Finding(
        Code.LEAKAGE,
        "makes a feature that is a mean of the target, and includes the test rows' own.",
        remedy="Let it learn that mean from the training rows alone, in `fit`, as TargetEncoder "
        "does.",
    ),
    SCORES_DISAGREE: Finding(
        Code.MODEL_DIFFERS,
        "gives probabilities that run against its decision function.",
        remedy="Check the order of the columns that `predict_proba` returns.",
    ),
    OPENS_TABLE: Finding(
        Code.LEAKAGE,
        "opened a table that holds the targets of test rows.",
        remedy="Let it read only {train} and {test}.",
    ),
    IGNORES_TEST_ROWS: Finding(
        Code.MODEL_DIFFERS,
        "wrote more predictions than a short {test} had rows. So they may be of an earlier run.",
        remedy="Let it predict the rows of {test}.",
    ),
    IGNORES_MODEL_FILE: Finding(
        Code.MODEL_DIFFERS,
        "never opened a model file among its arguments, so another model may have answered.",
        remedy="Let it load the file that it is given.",
    ),
    RESUMES: Finding(
        Code.ALREADY_FITTED,
        "reads a file that an earlier run left, and writes it again. So it may have learned from "
        "the tested rows before.",
        remedy="Let it train afresh in each run, and keep its files in {dir}.",
    ),
    USES_STALE_FILE: Finding(
        Code.ALREADY_FITTED,
        "writes a file anew in some splits, but only reads it in another. So its training may have "
        "failed there, and left the model of an earlier split.",
        remedy="Let it end at the first failure, as with `set -e`, and keep its files in {dir}.",
    ),
    SHARES_FITS: Finding(
        Code.ALREADY_FITTED,
        "keeps what it has learned in its class or its module, which all splits share.",
        remedy="Make it anew in `fit`, unless it learned from other data.",
    ),
    REUSES_FIT: Finding(
        Code.ALREADY_FITTED,
        "holds a fitted estimator, and predicts the same whichever rows it is trained on. So it "
        "may have learned from the tested rows before.",
        remedy="Let it train afresh in each `fit`, without a checkpoint or a cache.",
    ),
    IGNORES_TRAINING: Finding(
        Code.ALREADY_FITTED,
        "does not learn from {train}, so it may have learned from the tested rows before.",
        remedy="Let it train afresh in each run, without a checkpoint. If it is trained already, "
        "leave {train} out.",
    ),
}


class NotesFaults:
    """An adapter that sees faults while its model runs."""

    faults: set[str]


def faults_of(fitted: Fitted) -> Arrays:
    """An array under the name of each fault that was found."""
    found = {
        ENCODES_TEST_ROWS: _encodes_test_rows(fitted),
        DEPENDS_ON_INDEX: _uses_the_index(fitted),
        SCORES_DISAGREE: _own_scores_disagree(fitted),
        SHARES_FITS: _class_holds_fits(fitted.estimator) or _class_holds_what_it_learned(fitted),
    }
    names = [
        *(_batch_faults_of_steps(fitted) or _batch_faults_of_own_model(fitted)),
        *filter(found.get, found),
        *noted_faults(fitted.estimator),
    ]
    return {name: np.array(True) for name in names} | _answers(fitted)


def _answers(fitted: Fitted) -> Arrays:
    """What the user's own model says of the same few rows in every split, if it holds a fit."""
    model, dataset = fitted.estimator, fitted.dataset
    if fitted.candidate.is_encoded or fitted.steps or not may_run_own_code(model):
        return {}
    # A formula of the user's may well learn nothing, unlike a library's model.
    inner = parts_of(model, with_clones=True)[1:]
    learners = [one for one in inner if hasattr(one, "predict") and not may_run_own_code(one)]
    if fitted_part(learners) is None:
        return {}
    frame = frame_for(dataset, fitted.candidate, some_of(np.arange(len(dataset))))
    with suppress(*USER_FAILURES), warnings.catch_warnings(action="ignore"):
        return {ANSWERS: np.asarray(getattr(model, "predict_proba", model.predict)(frame), float)}
    return {}


def faults_in(probed: Sequence[Arrays], plan: Plan) -> list[str]:
    """The names of the faults in the splits of one plan, and of any that they show together."""
    answers = [one[ANSWERS] for one in probed if ANSWERS in one]
    is_graded = len(answers) > 1 and len(np.unique(answers[0])) > BATCH / 2
    is_reused = is_graded and all(np.array_equal(answers[0], one) for one in answers)
    # Supplied splits may all have the same training rows.
    is_reused = is_reused and not np.array_equal(plan.splits[0].train(), plan.splits[1].train())
    return [*(name for one in probed for name in one), *([REUSES_FIT] if is_reused else [])]


def noted_faults(estimator: Any) -> list[str]:
    """The names of the faults that the adapter of a command has seen while it ran."""
    return sorted(estimator.faults) if isinstance(estimator, NotesFaults) else []


def fault_findings(model: str, names: Iterable[str]) -> list[Finding]:
    """For those of the names that are of faults."""
    faults = (FAULTS[name] for name in dict.fromkeys(names) if name in FAULTS)
    return [
        replace(one, message=f"{quoted(model)} {one.message}", models=[model]) for one in faults
    ]


def _own_steps(fitted: Fitted) -> Pipeline | None:
    """The steps before the estimator of the user's pipeline, if any runs the user's code."""
    pipeline = fitted.estimator
    if not isinstance(pipeline, Pipeline) or fitted.candidate.is_encoded or fitted.steps:
        return None
    return pipeline[:-1] if len(pipeline) > 1 and may_run_own_code(pipeline[:-1]) else None


def _batch_faults_of_steps(fitted: Fitted) -> list[str]:
    if (steps := _own_steps(fitted)) is None:
        return []
    rows = np.arange(len(fitted.dataset))
    batch = batch_of(partial(frame_for, fitted.dataset, fitted.candidate), rows)
    return batch_faults([lambda some: steps.transform(some)], batch)


def _batch_faults_of_own_model(fitted: Fitted) -> list[str]:
    """A command has trials of its own, and a shortcut has no model to ask."""
    model = fitted.estimator
    if isinstance(model, NotesFaults | Answers) or fitted.candidate.blanked is not None:
        return []
    is_own = any(map(may_run_own_code, (*fitted.steps, model)))
    return batch_faults_of_model(fitted) if is_own else []


def _uses_the_index(fitted: Fitted) -> bool:
    """Only a raw frame has the index of the table, and a command is not given that."""
    model, candidate = fitted.estimator, fitted.candidate
    if candidate.preprocess != "raw" or isinstance(model, NotesFaults):
        return False
    if not any(map(may_run_own_code, (*fitted.steps, model))):
        return False

    def answer(rows: Any) -> Any:
        for step in fitted.steps:
            rows = step.transform(given_to(step, rows))
        ways = (getattr(model, name, None) for name in ("predict_proba", "decision_function"))
        said = np.asarray(next(filter(None, ways), model.predict)(rows))
        return said if said.dtype.kind in "fiub" else said == fitted.dataset.target.positive_label

    return depends_on_index(answer, frame_for(fitted.dataset, candidate, some_of(fitted.test)))


def _encodes_test_rows(fitted: Fitted) -> bool:
    """It takes many tested rows, and small means, to tell those of all rows from fair ones."""
    dataset, count = fitted.dataset, len(fitted.dataset)
    # A bootstrap also asks a fit on all rows about those same rows.
    if len(fitted.test) == count or count > min(ENCODED_ROWS, 10 * len(fitted.test)):
        return False
    if isinstance(fitted.estimator, NotesFaults) or not may_run_own_code(fitted.estimator):
        return False

    def is_of_all_rows(values: Floats) -> bool:
        is_encoding = is_an_encoding(values, dataset.target, fitted.test)
        return is_encoding and len(np.unique(values)) >= count / ROWS_PER_MEAN

    if holds_a_feature(fitted.estimator, dataset, is_of_all_rows):
        return True
    if (steps := _own_steps(fitted)) is None:
        return False
    frame = frame_for(dataset, fitted.candidate, np.arange(count))
    return makes_a_feature(steps, frame, is_of_all_rows)


def _class_holds_fits(model: Any) -> bool:
    """As `trees = []` in the body of a class does, which every instance appends to."""
    own = [part for part in parts_of(model, with_clones=True) if may_run_own_code(part)]
    classes = {type(part) for part in parts_of(model) if may_run_own_code(part)}
    holds_a_fit = fitted_part(list(map(shared_by_instances, classes))) is not None
    return holds_a_fit or any(keeps_counts(part) or rereads_rows(part) for part in own)


def _class_holds_what_it_learned(fitted: Fitted) -> bool:
    """Without those containers it answers otherwise. A cache would just be filled again."""
    model = fitted.estimator
    if fitted.candidate.is_encoded or fitted.steps or not may_run_own_code(model):
        return False
    classes = {type(part) for part in parts_of(model)} or {type(model)}
    if not (containers := [one for kind in classes for one in filled_containers(kind)]):
        return False
    frame = frame_for(fitted.dataset, fitted.candidate, some_of(fitted.test))

    def answer() -> Any:
        with suppress(*USER_FAILURES), warnings.catch_warnings(action="ignore"):
            said = getattr(model, "predict_proba", model.predict)(frame.copy())
            return np.asarray(said).tolist()
        return None

    usual = answer()
    with emptied(containers):
        without = answer()
    return usual is not None and usual == answer() != without


def _own_scores_disagree(fitted: Fitted) -> bool:
    model, dataset = fitted.estimator, fitted.dataset
    if fitted.candidate.is_encoded or fitted.steps or not may_run_own_code(model):
        return False
    return scores_disagree(model, frame_for(dataset, fitted.candidate, some_of(fitted.test)))


def scores_disagree(model: Any, batch: pd.DataFrame) -> bool:
    """Two classes are ranked by the decision function, so no metric need see the probabilities."""
    if not hasattr(model, "decision_function") or not hasattr(model, "predict_proba"):
        return False
    with suppress(*USER_FAILURES), warnings.catch_warnings(action="ignore"):
        margins = pd.Series(model.decision_function(batch.copy()))
        chances = pd.Series(np.asarray(model.predict_proba(batch.copy()))[:, -1])
        return bool(margins.rank().corr(chances.rank()) < -0.5)
    return False


def may_run_own_code(model: Any) -> bool:
    parts = parts_of(model)
    return not parts or any(
        not str(one.__module__).startswith(_LIBRARIES)
        for part in parts
        for one in (type(part), *filter(inspect.isfunction, getattr(part, "__dict__", {}).values()))
    )
