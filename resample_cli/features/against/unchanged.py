"""A revision that is the working tree in all but files which no model uses."""

from collections.abc import Iterator
from pathlib import Path

from resample_cli.checks.rules import weighed_by_rules
from resample_cli.features.against.revision import OldModel
from resample_cli.inference.comparisons.paired_tests import Pair
from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.steps.fit import FittedStudy
from resample_cli.text.phrases import listing, quoted


def unchanged_doubts(fitted: FittedStudy) -> Iterator[Finding]:
    """A step of CI may rewrite a lock file, after which HEAD is no longer the working tree."""
    study, board = fitted.study, fitted.board
    if len(study.options.revision.against) != 1:
        return
    named = {Path(file).resolve() for model in study.models for file in model.named_files}
    for model in study.models:
        if not isinstance(model, OldModel) or model.revision is None:
            continue
        changed, spec = model.revision.changed_files, Path(model.revision.spec).resolve()
        if not changed or any(one.suffix == ".py" or one in (spec, *named) for one in changed):
            continue
        for rule in study.rules:
            names = {term.model for term in rule.terms}
            is_judged = rule.is_of_two_models and names <= set(board.held_outs)
            if not is_judged or model.name not in names:
                continue
            first, second = map(board.evaluation, rule.terms)
            if Pair(first, second).is_identical:
                finding = Finding(
                    Code.SHARED_CODE,
                    f"The working tree differs from {quoted(model.revision.name)} only in "
                    f"{listing((quoted(one.name) for one in changed), 3)}, and the predictions are "
                    "identical, so nothing is compared.",
                    remedy="Name the revision before the change, or gate a fixed bound.",
                    rules=[rule],
                )
                yield from weighed_by_rules([finding], study.rules)
