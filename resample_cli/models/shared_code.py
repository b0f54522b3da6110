"""Warns where the two sides of a comparison run the same module of the user's."""

from collections.abc import Iterator, Sequence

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
    users: dict[str, dict[object, Model]] = {}
    modules_of = {model.name: model.own_modules() for model in models if model.name in origins}
    for model in models:
        for module in modules_of.get(model.name, ()):
            users.setdefault(module, {}).setdefault(origins[model.name], model)
    shared = {module: found for module, found in sorted(users.items()) if len(found) > 1}
    if not shared:
        return copies
    sharing = next(iter(shared.values())).values()
    names, modules = listing(quoted(m.name) for m in sharing), listing(map(quoted, shared), 4)
    message = (
        f"{names} come from different specs, but both run today's {modules}. A change to that code "
        "is in both, so this comparison cannot show it. To compare with an earlier revision and "
        "its code, give today's spec alone, with --against and that revision."
    )
    if any(model.came_trained for model in sharing):
        message = (
            f"{names} both run today's {modules}, since a model's file holds only the names of its "
            "code. A change to that code is in both, so this comparison cannot show it. Add a rule "
            "with a fixed bound, and gate the code itself against the main branch."
        )
    affected = [name for name, own in modules_of.items() if own & shared.keys()]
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
