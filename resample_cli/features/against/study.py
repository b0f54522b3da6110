"""The study of --against: today's models as `new`, and each revision's under its own name."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from resample_cli.checks.names import unused_pin
from resample_cli.engine.model import Model
from resample_cli.errors import InputError
from resample_cli.features.against.built_tables import built_table_doubts
from resample_cli.features.against.changed_data import changed_table_doubts
from resample_cli.features.against.changed_target import other_target_doubts
from resample_cli.features.against.revision import OldModel, Revision, open_revisions
from resample_cli.features.against.shared_keys import changed_key_doubts, training_keys
from resample_cli.gates.binding import with_terms
from resample_cli.options.parsing import Options
from resample_cli.records import Finding, Rule, Term
from resample_cli.report import Code
from resample_cli.steps.request import Request
from resample_cli.steps.study import FoldsFor, Study, build_study, read_data, with_rules
from resample_cli.text.phrases import listing, quoted

NEW, OLD = "new", "old"

# For each side: its models, by the names that its spec gives them.
Sides = Mapping[str, Mapping[str, Model]]


@contextmanager
def study_with_revisions(request: Request, folds_for: FoldsFor) -> Iterator[Study]:
    """Read the study. Its old models can be run until the block ends."""
    references = _references(request.options.revision.against)
    with ExitStack() as stack:
        revisions = open_revisions(references, _only_spec(request), stack)
        data = read_data(request, folds_for)
        tables, roles = data.builder.tables, data.builder.roles
        options = _for_the_old_side(request.options)
        described = {
            revision: revision.describe(tables, roles, options)
            for revision in dict.fromkeys(revisions.values())
        }
        study = build_study(data, request)
        sides = _named(
            {side: described[one] for side, one in revisions.items()} | {NEW: study.to_run}
        )
        new_names = {written: model.name for written, model in sides[NEW].items()}
        rules = [one for rule in request.rules for one in _by_model(rule, sides, new_names)]
        warnings = [finding.renamed(new_names) for finding in study.warnings]
        models = [model for own in sides.values() for model in own.values()]
        warnings += _uncompared(revisions, sides)
        target = study.dataset.target.name
        now = training_keys(request.specs.specs[0].keys)
        for old in (model for model in models if isinstance(model, OldModel)):
            warnings += changed_key_doubts(old, old.training_keys, now, request.options)
            if not request.options.given("target"):
                warnings += other_target_doubts(old.training_keys["target"], tables[0], target)
        warnings += _removed_rules(sides, request)
        used = {name for model in models for name in model.columns} | set(study.dataset.ignored)
        # Models that take every column would have taken one that is gone.
        take_all = used.issuperset(data.builder.without_role())
        for revision in described:
            warnings += built_table_doubts(revision, tables)
            warnings += (
                one
                for one in changed_table_doubts(revision, tables, target)
                if one.column in (*used, target, None)
                or (take_all and one.column not in tables[0].names)
            )
        study = replace(study, models=models, warnings=warnings)
        study = with_rules(study, replace(request, rules=rules))
        unjudged = [*_unpaired(sides, study.rules), *_unused_sides(sides, study.rules)]
        yield replace(study, warnings=[*study.warnings, *unjudged])


def _references(written: Sequence[str]) -> dict[str, str]:
    """Each side's revision. A plain one is `old`."""
    found: dict[str, str] = {}
    for text in written:
        name, equals, reference = text.partition("=")
        name, reference = (name, reference) if equals and name.isidentifier() else (OLD, text)
        if name.casefold() in (NEW, *map(str.casefold, found)):
            raise InputError(
                f"Two sides would be named {quoted(name)}.",
                "Name each revision, as in: --against origin/main --against release=v1.0",
                "--against",
            )
        found[name] = reference
    return found


def _named(sides: Mapping[str, Sequence[Model]]) -> Sides:
    """A model is named after its side, and where any side has several, after its own name too."""
    has_one = all(len(models) == 1 for models in sides.values())
    return {
        side: {
            one.name: replace(one, name=side if has_one else f"{side}.{one.name}") for one in own
        }
        for side, own in sides.items()
    }


def _uncompared(revisions: Mapping[str, Revision], sides: Sides) -> Iterator[Finding]:
    """A pin that was just moved is the working tree, and that is fine beside another revision."""
    has_other = not all(revision.is_checked_out for revision in revisions.values())
    for side, revision in revisions.items():
        if revision.is_checked_out and (side == OLD or not has_other):
            yield Finding(
                Code.SHARED_CODE,
                f"The working tree is {quoted(revision.name)} itself, so nothing is compared.",
                remedy="Name the revision before the change, or gate a fixed bound.",
                models=[model.name for model in sides[side].values()] if has_other else (),
            )


def _removed_rules(sides: Sides, request: Request) -> Iterator[Finding]:
    """The change that is judged may also have deleted its gate. A pin's rules may be long gone."""
    old, keys = next(iter(sides.get(OLD, {}).values()), None), request.specs.specs[0].keys
    if not isinstance(old, OldModel):
        return
    if removed := [rule for rule in old.rules if rule not in keys.require]:
        is_lost = not request.rules and "require" not in keys.model_fields_set
        message = f"The old spec requires {listing(map(quoted, removed), 4)}, and today's does not."
        if is_lost:
            message += " So any model would pass. Add a rule or, for no gate, write `require: []`."
        yield Finding(Code.VACUOUS_RULE, message, is_only_a_note=not is_lost)


def _unpaired(sides: Sides, rules: Sequence[Rule]) -> list[Finding]:
    new = sides[NEW]
    if any(model.name == NEW for model in new.values()):
        return []
    shared = set(new).intersection(*sides.values())
    lone = [one.name for own in sides.values() for name, one in own.items() if name not in shared]
    real = [model.name for model in new.values() if not model.is_constant]
    unjudged = [name for name in real if all(rule.subject != name for rule in rules)]
    compares = any(rule.is_of_two_models for rule in rules)
    skipped = [name for name in real if compares and _escapes(name, sides, rules)]
    how_many = "Only one side has" if len(sides) == 2 else "Not every side has"
    opening = f"{how_many} {listing(map(quoted, lone))}. " if lone else ""
    if rules and (skipped or unjudged == real):
        names = listing(map(quoted, skipped or real)) or "a new model but the constant ones"
        where = " against every side" if skipped and len(sides) > 2 else ""
        message = (
            f"{opening}No rule judges {names}{where}. If a model was renamed, add a rule that "
            "names both in full. For one that was added, add a rule with a fixed bound."
        )
        return [Finding(Code.UNPAIRED_MODEL, message)]
    if lone and compares:
        message = f"{opening}A rule on `new` and a side that lacks a model does not judge it."
        return [Finding(Code.UNPAIRED_MODEL, message, is_only_a_note=True)]
    if unjudged and compares:
        message = f"No rule judges {listing(map(quoted, unjudged))}, so any change there passes."
        return [Finding(Code.UNPAIRED_MODEL, message, is_only_a_note=True)]
    return []


def _named_by(rules: Sequence[Rule]) -> set[str | None]:
    return {term.model for rule in rules for term in rule.terms}


def _escapes(name: str, sides: Sides, rules: Sequence[Rule]) -> bool:
    """Whether a side lacks this new model, and no rule makes up for that."""
    own = [rule for rule in rules if rule.subject == name]
    if any(not rule.is_of_two_models for rule in own):
        return False
    written = name.removeprefix(f"{NEW}.")
    lacking = (models.values() for models in sides.values() if written not in models)
    return any(_named_by(own).isdisjoint(one.name for one in models) for models in lacking)


def _unused_sides(sides: Sides, rules: Sequence[Rule]) -> Iterator[Finding]:
    """A pin guards nothing until a rule names it."""
    new = {model.name for model in sides[NEW].values()}
    named = _named_by([rule for rule in rules if rule.subject in new])
    for side, models in sides.items():
        is_unused = named.isdisjoint(model.name for model in models.values())
        if rules and side not in (NEW, OLD) and is_unused:
            yield unused_pin(side)


def _only_spec(request: Request) -> str:
    specs = request.specs
    if (
        len(specs.specs) != 1
        or specs.saved
        or specs.specs[0].label
        or not specs.specs[0].document.lines
    ):
        raise InputError(
            "--against needs the models in one YAML spec, given without a name of its own.",
            "Commit a spec, and give its path alone. Its models are then `new`, and the "
            "revision's `old`.",
        )
    return specs.specs[0].document.source


def _for_the_old_side(options: Options) -> Options:
    """It works in another folder, and a cluster's workers might import today's code."""
    cache = options.engine.cache and str(Path(options.engine.cache).absolute())
    engine = options.engine.with_defaults({"cache": cache, "scheduler": None})
    return replace(options, engine=engine)


def _baselines(sides: Sides) -> set[str]:
    """The models that are constant on every side. One that has become so is broken."""
    models = [pair for own in sides.values() for pair in own.items()]
    return {name for name, _ in models} - {name for name, one in models if not one.is_constant}


def _by_model(rule: Rule, sides: Sides, new_names: Mapping[str, str]) -> list[Rule]:
    """One rule for each model that the name of a side, or a missing name, stands for."""
    if not rule.is_of_two_models and not any(term.model for term in rule.terms):
        rule = with_terms(rule, partial(replace, model=NEW))
    named_sides = sorted(side for side in sides if any(term.model == side for term in rule.terms))
    if not named_sides or NEW in new_names.values():
        suffixes = [""]
    else:
        # A constant baseline is exempt from a bound, as it is from a rule without a name.
        exempt = _baselines(sides) if len(named_sides) == 1 else set()
        names = [[f".{name}" for name in sides[side] if name not in exempt] for side in named_sides]
        suffixes = [name for name in names[0] if name in names[-1]]
    if not suffixes:
        every = [model.name for own in sides.values() for model in own.values()]
        raise InputError(
            f"The rule {quoted(rule.text)} applies to no model: the run has {listing(every)}.",
            f"Name the models in full, as in '{every[-1]}.{rule.left.measure}'.",
            rule.where,
        )

    def named(term: Term, suffix: str) -> Term:
        if term.model in named_sides:
            return replace(term, model=f"{term.model}{suffix}")
        return replace(term, model=new_names.get(term.model or "", term.model))

    return [with_terms(rule, partial(named, suffix=suffix)) for suffix in suffixes]
