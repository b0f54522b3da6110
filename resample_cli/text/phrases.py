"""The phrases that messages share: quoted values, lists, counts and suggestions."""

import difflib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from resample_cli.errors import FitFailure


def quoted(value: object, width: int = 60) -> str:
    """A user's value as it appears in a message: in quotes, on one line, and short."""
    text = str(value)
    return repr(text if len(text) <= width else text[: width - 3] + "...")


def listing(items: Iterable[object], most: int = 8) -> str:
    """`a, b and c`, cut off with a count when there are many."""
    names = [str(item) for item in items]
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    if len(names) > 1:
        return f"{', '.join(names[:-1])} and {names[-1]}"
    return "".join(names)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def sentence(clause: str) -> str:
    """With a capital and a full stop."""
    return f"{clause[:1].upper()}{clause[1:]}."


def nearest(name: str, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    by_folded = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(name[:200].casefold(), by_folded, 1, likeness)
    return by_folded[matches[0]] if matches else None


def suggestion(name: str, choices: Iterable[str]) -> str:
    """The remedy for a name that is not among `choices`."""
    choices = list(choices)
    match = nearest(name, choices)
    if match is not None:
        return f"Did you mean {quoted(match)}?"
    return f"Choose from {listing(choices, 20)}." if choices else ""


def cause(error: BaseException) -> str:
    """Another library's exception, on one line."""
    if isinstance(error, SystemExit):
        return f"it called sys.exit({'' if error.code is None else repr(error.code)[:400]})"
    if isinstance(error, FitFailure):
        return str(error)
    # XGBoost appends the stack of its compiled code.
    text = " ".join(str(error).partition("Stack trace:")[0].split())
    return f"{type(error).__name__}: {text[:400]}" if text else type(error).__name__


def failure_text(errors: Mapping[str, str], verb: str = "be fitted") -> str:
    """Identical failures are shown once."""
    models: dict[str, list[str]] = {}
    for name, error in errors.items():
        models.setdefault(error, []).append(quoted(name))
    return "\n".join(f"{listing(names)} could not {verb}: {why}" for why, names in models.items())


def folded(text: str) -> str:
    """The form in which spellings that differ in case, padding or Unicode form are equal."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def conditions(written: Sequence[str]) -> str:
    """Those of --where. Several wanted values of one column are alternatives."""
    by_column: dict[str, list[str]] = {}
    for text in written:
        column = text.partition("=")[0]
        by_column.setdefault(text if column.endswith("!") else folded(column), []).append(text)
    if len(by_column) == 1:
        return " or ".join(written)
    return listing(f"({' or '.join(own)})" if own[1:] else own[0] for own in by_column.values())
