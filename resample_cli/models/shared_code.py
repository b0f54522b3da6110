"""Warns where the two sides of a comparison run the same module or script of the user's."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from resample_cli.engine.model import Model
from resample_cli.models.written import Written
from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.text.phrases import listing, quoted


def shared_code_warnings(written: Sequence[Written], models: Sequence[Model]) -> list[Finding]:
    """A spec names its code, and so does a model's file. Neither holds an older copy of it."""
    has_trained = any(one.came_trained for one in written)
    origins = {one.name: origin for one in written if (origin := one.origin(has_trained))}
    copies = list(_copies(models))
    if len(set(origins.values())) < 2:
        return copies
    users: dict[Path, dict[object, Model]] = {}
    code_of = {model.name: model.own_code() for model in models if model.name in origins}
    for model in models:
        for file in code_of.get(model.name, ()):
            users.setdefault(file, {}).setdefault(origins[model.name], model)
    shared = {file: found for file, found in sorted(users.items()) if len(found) > 1}
    if not shared:
        return copies
    sharing = next(iter(shared.values())).values()
    names = listing(quoted(model.name) for model in sharing)
    files = listing((quoted(os.path.relpath(file)) for file in shared), 4)
    message = (
        f"{names} come from different specs, but both run today's {files}. A change to that code "
        "is in both, so this comparison cannot show it. To compare with an earlier revision and "
        "its code, give today's spec alone, with --against and that revision."
    )
    if any(model.came_trained for model in sharing):
        message = (
            f"{names} both run today's {files}, since a model's file does not hold its "
            "code. A change to that code is in both, so this comparison cannot show it. Add a rule "
            "with a fixed bound, and gate the code itself against the main branch."
        )
    affected = [name for name, own in code_of.items() if own & shared.keys()]
    return [*copies, Finding(Code.SHARED_CODE, message, models=affected, is_between_models=True)]


def _copies(models: Sequence[Model]) -> Iterator[Finding]:
    """A training step may not have written its new model, and a loader may keep its first one."""
    names: dict[tuple[str, object, float | None], list[str]] = {}
    for model in models:
        signs: dict[str, object] = {}
        if model.source is not None and model.source.digest is not None:
            signs["their files have the same bytes"] = model.source.digest
        if model.came_trained and model.can_be_saved:
            signs["they are the very same object"] = id(model.trained_object())
        for evidence, sign in signs.items():
            names.setdefault((evidence, sign, model.threshold), []).append(model.name)
    for (evidence, *_), own in names.items():
        if len(own) > 1:
            yield Finding(
                Code.SHARED_CODE,
                f"{listing(map(quoted, own))} are one model: {evidence}.",
                remedy="Check that the new file was written and loaded, or add a rule with a fixed "
                "bound.",
                models=own,
                is_between_models=True,
            )
