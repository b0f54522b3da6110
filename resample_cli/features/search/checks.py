"""Warnings about a search and its choice."""

from collections.abc import Mapping, Sequence

from resample_cli.engine.model import Model
from resample_cli.engine.tuning.simplicity import is_numeric
from resample_cli.records import THRESHOLD, Finding
from resample_cli.report import Code, FailedCandidate
from resample_cli.text.formatting import describe_params
from resample_cli.text.phrases import counted, listing, quoted

_SHARES = ("l1_ratio", "subsample", "max_features", "max_samples", "colsample_bytree", THRESHOLD)


def edge_warnings(model: Model, winner: int) -> list[Finding]:
    """Warn where the winner has the lowest or highest value tried, and there is room beyond."""
    edges = []
    for name, value in model.candidates[winner].params.items():
        values = [candidate.params[name] for candidate in model.candidates]
        numbers = sorted({entry for entry in values if is_numeric(entry)})
        if len(numbers) + (None in values) < 3 or not is_numeric(value):
            continue
        # Nothing lies below 0, or below a count of 1; nothing above no limit, or a share of 1.
        at_floor = value == 0 or (value == 1 and all(type(n) is int for n in numbers))
        at_ceiling = None in values or (value == 1 and name.endswith(_SHARES))
        if value == numbers[0] and not at_floor:
            edges.append(f"{name} = {value:g} is the lowest value tried")
        elif value == numbers[-1] and not at_ceiling:
            edges.append(f"{name} = {value:g} is the highest value tried")
    if not edges:
        return []
    message = (
        f"The best setting of {quoted(model.name)} is at the edge of its search: {listing(edges)}. "
        "A better one may lie beyond: extend the search that way."
    )
    return [Finding(Code.GRID_EDGE, message)]


def failed_candidates(model: Model, errors: Mapping[int, str]) -> list[FailedCandidate]:
    return [FailedCandidate(params=model.params(i), error=errors[i]) for i in sorted(errors)]


def failure_warnings(model: Model, failed: Sequence[FailedCandidate]) -> list[Finding]:
    if not failed:
        return []
    names = listing((f"({describe_params(candidate.params)})" for candidate in failed), 5)
    message = (
        f"{counted(len(failed), 'candidate')} of {quoted(model.name)} failed and could not "
        f"be chosen: {names}. The first cause: {failed[0].error}"
    )
    return [Finding(Code.CANDIDATE_FAILED, message)]


def selection_bias_warning(model: Model) -> Finding:
    message = (
        f"The score of {quoted(model.name)} is too good: the same folds chose it from "
        f"{len(model.candidates):,} candidates. For an honest score of the method, tuning "
        "included, run `resample nested`; with --method bbc, that takes no more fits."
    )
    return Finding(Code.SELECTION_BIAS, message, models=[model.name])
