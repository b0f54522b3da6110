"""Asks a fitted estimator for the outputs that a run needs, so that no other changes its report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from joblib import parallel_config
from numpy.typing import NDArray

from resample_cli.engine.fitting.outputs import finite, margins_by, predicted_by, probabilities_by
from resample_cli.engine.fitting.split_data import TRANSFORMS
from resample_cli.engine.fitting.stats import FitStats
from resample_cli.errors import USER_FAILURES, FitFailure
from resample_cli.process import seed_generators
from resample_cli.records import Candidate, Ints, Outcomes, Target

Output = Literal["predicted", "probabilities", "margins"]
_READERS = {"predicted": predicted_by, "probabilities": probabilities_by, "margins": margins_by}


class NoSuchOutput(FitFailure):
    """From a model that can tell only by running that it has no probabilities."""


@dataclass(frozen=True)
class Needs:
    """Which outputs anything will read. Each costs one pass of the estimator."""

    labels: bool = True
    probabilities: bool = False
    ranking: bool = False
    # The labels come from the probabilities, by a threshold.
    threshold: bool = False
    # To tell whether two models are one: the probabilities or else the margins, if there are any.
    any_scores: bool = False
    # Every other output too, for a gate, a file or the cache. These cannot fail a model or warn.
    spare: bool = False

    def of(self, candidates: Sequence[Candidate]) -> "Needs":
        """What to ask of the one estimator that these candidates share."""
        thresholds = [candidate.threshold is not None for candidate in candidates]
        return replace(self, labels=self.labels and not all(thresholds), threshold=any(thresholds))


@dataclass(frozen=True)
class Answered:
    # One per query.
    outcomes: Sequence[Outcomes]
    stats: FitStats
    # Whether a run that needs other outputs would have got the same result and warnings.
    serves_any_run: bool


def predict(
    asked: Sequence[tuple[Any, Any, Ints]], target: Target, needs: Needs, seed: int
) -> Answered:
    """Ask for what `needs` lists. Each entry of `asked` has an estimator, a query and its rows."""
    found: dict[Output, list[NDArray[Any]]] = {}
    total, serves_any_run = FitStats("predict"), True
    basis, offered = _outputs_of(asked[0][0], target, needs)
    required = _required(offered, needs)
    for output in offered:
        is_tried = needs.any_scores and output != "predicted" and not found.keys() - {"predicted"}
        if not (output in required or is_tried or (needs.spare and output != "predicted")):
            continue
        stats = FitStats("predict")
        try:
            with stats.spent():
                found[output] = [_read(output, *one, target, seed) for one in asked]
        except USER_FAILURES as error:
            if output in required:
                raise
            serves_any_run = serves_any_run and isinstance(error, NoSuchOutput)
        total.seconds += stats.seconds
        new_warnings = [text for text in stats.warnings if text not in total.warnings]
        if new_warnings and output != basis:
            serves_any_run = False
        if output in required or is_tried:
            total.warnings += new_warnings
    outcomes = [
        _outcomes(target, rows, {output: arrays[position] for output, arrays in found.items()})
        for position, (_, _, rows) in enumerate(asked)
    ]
    return Answered(outcomes, total, serves_any_run)


def _outputs_of(estimator: Any, target: Target, needs: Needs) -> tuple[Output, list[Output]]:
    """The output that the labels come from, and all that may be asked for, in that order."""
    offered: list[Output] = ["predicted"]
    if target.classes is not None:
        has_probabilities = hasattr(estimator, "predict_proba")
        if has_probabilities or needs.probabilities or needs.threshold:
            offered.append("probabilities")
        # scikit-learn ranks two classes by the decision function, which cannot saturate at 1.0.
        ranks_by_margin = len(target.class_names) == 2 or not has_probabilities
        if ranks_by_margin and hasattr(estimator, "decision_function"):
            offered.append("margins")
    return "predicted" if needs.labels or not needs.threshold else "probabilities", offered


def _required(offered: Sequence[Output], needs: Needs) -> set[Output]:
    required: set[Output] = set()
    if needs.labels or len(offered) == 1:
        required.add("predicted")
    if needs.probabilities or needs.threshold:
        required.add("probabilities")
    if needs.ranking:
        required.add(offered[-1])
    return required


def _read(output: Output, estimator: Any, query: Any, rows: Ints, target: Target, seed: int) -> Any:
    # So that an output is the same whichever others were asked for before it.
    seed_generators(seed)
    # A forest's threads would add their trees' votes up in the order in which they finish.
    with parallel_config("sequential"):
        return _READERS[output](estimator, query, target, len(rows))


def _outcomes(target: Target, rows: Ints, found: Mapping[Output, NDArray[Any]]) -> Outcomes:
    predicted = found.get("predicted", np.zeros(len(rows), dtype=np.intp))
    probabilities, margins = found.get("probabilities"), found.get("margins")
    is_single = probabilities is not None and probabilities.dtype == np.float32
    if probabilities is not None:
        probabilities = probabilities.astype(float, copy=False)
    return Outcomes(target, target.values[rows], predicted, probabilities, margins, is_single, rows)


def finish(outcomes: Outcomes, candidate: Candidate) -> Outcomes:
    """Apply what comes after the estimator: the threshold, or the way back from a transform."""
    predicted = outcomes.predicted
    if candidate.threshold is not None:
        positive = outcomes.target.positive
        assert outcomes.probabilities is not None and positive is not None
        # A saved model compares its float32 probabilities in that precision.
        kind = np.float32 if outcomes.single_precision else float
        flagged = outcomes.probabilities[:, positive] >= kind(candidate.threshold)
        predicted = np.where(flagged, positive, 1 - positive)
    elif candidate.target_transform is not None:
        with np.errstate(over="ignore"):
            predicted = TRANSFORMS[candidate.target_transform][1](predicted)
    if outcomes.target.classes is None:
        finite(predicted)
    return replace(outcomes, predicted=predicted)
