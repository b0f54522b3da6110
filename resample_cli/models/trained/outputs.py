"""What a trained model's answers mean, where it states neither its task nor its classes."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resample_cli.data.builder import DatasetBuilder
from resample_cli.errors import InputError
from resample_cli.models.trained.adapter import FromProbabilities, FromScores
from resample_cli.models.trained.matched import Matched
from resample_cli.models.trained.reading import tested_frame
from resample_cli.options.values import ModelOutput
from resample_cli.records import Task
from resample_cli.text.phrases import quoted

# A target with more values than this is a quantity, unless the model says otherwise.
MOST_CLASSES = 20


def with_output(
    matched: Matched,
    output: ModelOutput | None,
    task: Task | None,
    builder: DatasetBuilder,
    target: str,
) -> Matched:
    """The model as a classifier or a regressor. `output` is what the user has said of it."""
    adapter, model = matched.adapter, matched.adapter.model
    frame = tested_frame(matched.read(builder))
    with warnings.catch_warnings(action="ignore"):
        if hasattr(model, "look_at"):
            model.look_at(adapter.query(frame))
        answers = adapter.predict(frame).reshape(len(frame), -1)
    if hasattr(model, "classes_"):
        return replace(matched, classes=model.classes_.tolist())
    levels = builder.reader.labels(target, are_codes=False).levels
    roles = builder.roles
    wants_values = task == "regression" or (roles.prefers_values and not roles.ranks_queries)
    if wants_values and task != "classification" and levels.dtype.kind in "iuf":
        output = output or ("values" if answers.shape[1] == 1 else None)
    output = output or _evident_output(answers, levels, task)
    if output is None:
        raise InputError(
            f"The model does not say what it predicts, and its answers, such as "
            f"{quoted(answers[0, 0].item())}, are neither labels nor probabilities of "
            f"{quoted(target)}.",
            "For logits or margins, add --model-output scores. For a regression, add "
            "--model-output values. In a spec, the key is `output`.",
            matched.where,
        )
    if output == "values":
        return matched
    if output == "labels":
        return replace(matched, classes=pd.unique(answers[:, 0]).tolist())
    if output == "probabilities" and not _are_shares(answers):
        raise InputError(
            "The model's answers do not lie between 0 and 1, so they are no probabilities.",
            "For logits or margins, its output is `scores`.",
            matched.where,
        )
    classes = np.arange(max(answers.shape[1], 2))
    kind = FromProbabilities if output == "probabilities" else FromScores
    adapter = replace(adapter, model=kind(model, classes))
    return replace(matched, adapter=adapter, classes=classes.tolist())


def _evident_output(answers: Any, levels: NDArray[Any], task: Task | None) -> ModelOutput | None:
    """What the answers must be, given the target's `levels`. None where they could be several."""
    are_words, is_one_column = levels.dtype.kind not in "iuf", answers.shape[1] == 1
    has_classes = are_words or (levels.dtype.kind != "f" and len(levels) <= MOST_CLASSES)
    are_labels = answers.dtype.kind != "f" or (answers % 1 == 0).all()
    if is_one_column and are_labels and (has_classes or task == "classification"):
        return "labels"
    if not has_classes:
        return "values"
    if is_one_column and len(levels) > 2 and not are_words:
        # A rating or a small count.
        return "values"
    return "probabilities" if _are_shares(answers) else None


def _are_shares(answers: NDArray[Any]) -> bool:
    return answers.dtype.kind in "iuf" and bool(np.nanmin(answers) >= 0 and np.nanmax(answers) <= 1)
