"""Warns where the two sides of a comparison run the same module of the user's."""

from collections.abc import Sequence
from dataclasses import replace

from resample_cli.engine.own_code.modules import import_closure
from resample_cli.engine.own_code.traced import own_modules_of
from resample_cli.errors import USER_FAILURES
from resample_cli.models.specs import Specs
from resample_cli.pickling import trace
from resample_cli.records import Finding, Model, Rule
from resample_cli.report import Code
from resample_cli.text.phrases import listing, quoted


def shared_code_warnings(specs: Specs, models: Sequence[Model]) -> list[Finding]:
    """A spec names its code, and so does a model's file. Neither holds an older copy of it."""
    origins: dict[str, object] = {s.name: id(s.document) for s in specs.to_fit if s.document.lines}
    origins |= {
        spec.name: spec.loaded.source.digest for spec in specs.trained if spec.loaded.source.file
    }
    if specs.trained:
        origins = {spec.name: id(spec.document) for spec in specs.to_fit} | origins
    if len(set(origins.values())) < 2:
        return []
    users: dict[str, dict[object, Model]] = {}
    modules_of = {model.name: _own_modules(model) for model in models if model.name in origins}
    for model in models:
        for module in modules_of.get(model.name, ()):
            users.setdefault(module, {}).setdefault(origins[model.name], model)
    shared = {module: found for module, found in sorted(users.items()) if len(found) > 1}
    if not shared:
        return []
    sharing = next(iter(shared.values())).values()
    names, modules = listing(quoted(m.name) for m in sharing), listing(map(quoted, shared), 4)
    message = (
        f"{names} come from different specs, but both run today's {modules}. A change to that code "
        "is in both, so this comparison cannot show it. To compare with an earlier revision and "
        "its code, give today's spec alone, with --against and that revision."
    )
    if any(model.kind == "trained" for model in sharing):
        message = (
            f"{names} both run today's {modules}, since a model's file holds only the names of its "
            "code. A change to that code is in both, so this comparison cannot show it. Add a rule "
            "with a fixed bound, and gate the code itself against the main branch."
        )
    affected = [name for name, own in modules_of.items() if own & shared.keys()]
    return [Finding(Code.SHARED_CODE, message, models=affected)]


def weighed_by_rules(finding: Finding, rules: Sequence[Rule]) -> Finding:
    """Shared code hides a change only from a rule on two models. A fixed bound makes up for it."""
    if finding.code is not Code.SHARED_CODE or not rules:
        return finding
    bounded = {rule.subject for rule in rules if rule.is_fixed_bound}
    blind = [
        rule
        for rule in rules
        if rule.is_of_two_models and rule.subject not in bounded and finding.concerns(rule)
    ]
    return replace(finding, rules=blind, is_only_a_note=not blind)


def _own_modules(model: Model) -> set[str]:
    if model.ready is None:
        return own_modules_of(model)
    try:
        return set(import_closure(trace(model.ready.model).modules).own)
    except USER_FAILURES:
        # What cannot be pickled, such as an ONNX session, came from no pickle either.
        return set()
