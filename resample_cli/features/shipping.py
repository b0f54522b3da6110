"""Which model goes on to the final test, and is saved: the one that the rules judged."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from resample_cli.errors import InputError
from resample_cli.features.final_test import final_test
from resample_cli.features.save_model.saver import check_serialisable, save
from resample_cli.steps.fit import FittedStudy
from resample_cli.steps.part import Part
from resample_cli.steps.study import Study


def shipped(fitted: FittedStudy, tied: Sequence[str] = ()) -> Part:
    """Choose a model, give it the final test if there is one, and have it ready to be saved."""
    choices = _in_order_of_choice(fitted.study, fitted.board.ranked_models(), tied)
    part, final = final_test(fitted, choices)
    if fitted.study.options.output.save_model is None:
        return part
    return replace(part, save=partial(save, fitted, final, choices))


def eligible(study: Study) -> list[str]:
    """The models that could be shipped, in the order of the specs.

    With rules, those are the subjects of the most rules. A constant baseline counts only where it
    is alone.
    """
    models = [model for model in study.models if not model.is_constant] or study.models
    if study.options.output.save_model:
        models = [model for model in models if model.can_be_saved]
    names = [model.name for model in models]
    if not study.rules:
        return names
    judged = [name for name in names if any(rule.subject == name for rule in study.rules)]
    # A bound without a name also judges `old`, which is only there to be compared with.
    references = {t.model for rule in study.rules for t in rule.terms if t.model != rule.subject}
    judged = [name for name in judged if name not in references] or judged
    counts = Counter(rule.subject for rule in study.rules)
    most = max((counts[name] for name in judged), default=0)
    return [name for name in judged if counts[name] == most]


def _in_order_of_choice(study: Study, ranked: Sequence[str], tied: Sequence[str]) -> list[str]:
    """The eligible models, the choice first. `tied` has those that a comparison left in the lead.

    Without rules, a model that is clearly worse than a real one is no choice.
    """
    constant = {model.name for model in study.models if model.is_constant}
    is_settled = not study.rules and any(name not in constant for name in tied)
    allowed = eligible(study)
    return [
        name for name in dict.fromkeys(tied if is_settled else [*tied, *ranked]) if name in allowed
    ]


def check_saving(study: Study) -> None:
    """Refuse --save-model before the fits, if it is sure to fail after them."""
    path = study.options.output.save_model
    if path is None:
        return
    if not any(model.can_be_saved for model in study.models):
        study.options.output.refuse(
            ("save_model",), "none of these models is an estimator that is fitted or loaded here"
        )
    if not eligible(study):
        raise InputError(
            "--save-model has nothing to save: only a model that is fitted here, and that a rule "
            "judges, can be saved, and never a constant baseline beside another model.",
            "Add a rule on the model to be saved. Of two models in a rule, it is the one named "
            "`new`, or else the one on the left.",
        )
    for model in study.to_fit:
        if model.can_be_saved:
            check_serialisable(model, path)
