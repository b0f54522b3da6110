"""Signs that the two sides of --against ran the same code."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from resample_cli.checks.rules import weighed_by_rules
from resample_cli.engine.own_code.file_names import script_text
from resample_cli.features.against.revision import OldModel, Revision
from resample_cli.inference.comparisons.paired_tests import Pair
from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.steps.fit import FittedStudy
from resample_cli.steps.study import Study
from resample_cli.text.phrases import listing, quoted

_R_PACKAGE = re.compile(r"""(?:\b(?:library|require)\(["']?|\b(?=[\w.]+::))([\w.]+)""")


def unchanged_doubts(fitted: FittedStudy) -> Iterator[Finding]:
    study, board = fitted.study, fitted.board
    for model in study.models:
        if not isinstance(model, OldModel) or model.revision is None:
            continue
        finding = _only_unused_changes(model.revision, study) or _todays_copy(model.revision)
        finding = finding or _installed_r_package(model.revision, study)
        if finding is None:
            continue
        for rule in study.rules:
            names = {term.model for term in rule.terms}
            is_judged = rule.is_of_two_models and names <= set(board.held_outs)
            if not is_judged or model.name not in names:
                continue
            first, second = map(board.evaluation, rule.terms)
            if _names_the_checkout(model) or Pair(first, second).is_identical:
                yield from weighed_by_rules([replace(finding, rules=[rule])], study.rules)


def _names_the_checkout(model: OldModel) -> bool:
    """Whether a changed file was read, and an old script or a .pth file has the way to it."""
    revision = model.revision
    assert revision is not None
    today = revision.untracked.today
    files = [revision.folder / file for file in model.named_files]
    files += today.glob("*/lib/python*/site-packages/*.pth")
    return bool(revision.read_meanwhile) and any(str(today) in script_text(one) for one in files)


def _only_unused_changes(revision: Revision, study: Study) -> Finding | None:
    """A step of CI may rewrite a lock file, after which HEAD is no longer the working tree."""
    changed = revision.changed_files
    if not changed or len(study.options.revision.against) != 1:
        return None
    named = [revision.spec, *(file for model in study.models for file in model.named_files)]
    used = {Path(file).resolve() for file in named}
    if any(one.suffix == ".py" or one in used for one in changed):
        return None
    return Finding(
        Code.SHARED_CODE,
        f"The working tree differs from {quoted(revision.name)} only in "
        f"{listing((quoted(one.name) for one in changed), 3)}, and the predictions are identical, "
        "so nothing is compared.",
        remedy="Name the revision before the change, or gate a fixed bound.",
    )


def _todays_copy(revision: Revision) -> Finding | None:
    """An editor or a parallel job may read those files too, so this needs a second sign."""
    names = sorted(
        str(one.relative_to(revision.untracked.today)) for one in revision.read_meanwhile
    )
    if not names:
        return None
    return Finding(
        Code.SHARED_CODE,
        f"While the program of {quoted(revision.name)} ran, today's "
        f"{listing(map(quoted, names), 3)} was read. So both sides have that change.",
        remedy="Let it find its files by relative paths, or gate a fixed bound.",
    )


def _installed_r_package(revision: Revision, study: Study) -> Finding | None:
    """R loads the copy that was installed, which is today's on both sides."""
    text = "\n".join(script_text(Path(file)) for one in study.models for file in one.named_files)
    if "load_all(" in text or not (loaded := set(_R_PACKAGE.findall(text))):
        return None
    today = revision.untracked.today
    for source in revision.untracked.changed:
        description = script_text(source.parent.parent / "DESCRIPTION")
        for package in loaded.intersection(re.findall(r"(?m)^Package:\s*(\S+)", description)):
            return Finding(
                Code.SHARED_CODE,
                f"{quoted(str(source.relative_to(today)))} has changed, but both sides load the "
                f"installed package {quoted(package)}, and predict the same.",
                remedy="Load it from its folder, as with pkgload::load_all, or gate a fixed bound.",
            )
    return None
