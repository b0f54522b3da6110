"""Matches a trained model's classes to the labels of the target, and never by a guess."""

from collections.abc import Mapping, Sequence
from typing import Any

from resample_cli.data import labels
from resample_cli.data.labels import label_key
from resample_cli.errors import InputError
from resample_cli.options.names import Name
from resample_cli.records import Categories
from resample_cli.text.phrases import listing, quoted


def match_classes(
    classes: Sequence[Any],
    target: Categories,
    stated: Mapping[str, str],
    positive: Name | None,
    where: str,
) -> dict[Any, Any]:
    """The target's label for each of the model's classes. One that the file lacks keeps its own.

    `stated` is the spec's `labels`. Without it, a model's 1 stands for a word only if the user has
    named that word as the positive class.
    """
    levels = target.levels.tolist()
    by_key = {label_key(level): level for level in levels}
    meant = {label_key(own): label for own, label in stated.items()}
    is_binary = sorted(map(label_key, classes), key=str) == [0, 1] and len(levels) == 2
    if not meant and is_binary and positive is not None and by_key.keys().isdisjoint([0, 1]):
        code = labels.positive_class(target, positive)
        assert code is not None
        meant = {1: levels[code], 0: levels[1 - code]}
    renamed = {own: meant.get(label_key(own), own) for own in classes}
    # The texts 1.1 and 1.10 have one key.
    exact = {level: level for level in levels if isinstance(level, str)}
    found = {
        own: exact.get(one, by_key.get(label_key(one), _like(levels, one)))
        for own, one in renamed.items()
    }
    unknown = [level for level in levels if level not in found.values()]
    if unknown or len(set(found.values())) < len(found):
        raise InputError(
            f"The model's classes are {listing(map(quoted, renamed.values()))}, but the target "
            f"{quoted(target.name)} has {listing(map(quoted, unknown or levels))}.",
            _remedy(classes, levels, unknown, is_binary and by_key.keys().isdisjoint([0, 1])),
            where,
        )
    return found


def _like(levels: list[Any], label: Any) -> Any:
    """A spec's labels are texts. One that the file lacks is a number if the file's are."""
    is_number = isinstance(label, str) and label.removeprefix("-").isdecimal()
    return int(label) if is_number and type(levels[0]) is int else label


def _remedy(classes: Sequence[Any], levels: list[Any], unknown: list[Any], is_binary: bool) -> str:
    if len(unknown) < len(levels) and len(classes) < len(levels):
        return "It can never predict that. Check the target, or leave those rows out."
    example = f"`labels: {{{classes[0]}: LABEL, ...}}`"
    if is_binary:
        return (
            f"Say which label its {classes[-1]} stands for, as with --positive "
            f"{quoted(levels[-1])}, or give the model {example} in a spec."
        )
    return f"Check the target or, in a spec, give the model the label of each class: {example}."
