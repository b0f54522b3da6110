"""What the columns of results are called, where several checks look for the same thing."""

import re

import numpy as np

from resample_cli.tables.cells import Table

# Which model a row is of.
MODEL = re.compile(r"(?i)\.?model(_name|_id)?")
# What a model wrote.
RESPONSE = re.compile(
    r"(?i)(model_)?(response|output|completion|generation|reply)(\.(text|content))?"
    r"|(model|predicted|generated)_(answer|text)"
)
# The right answer to an item. A prompt may differ between two runs, but that may not.
GOLD = re.compile(r"(?i)(expected|reference|gold|ideal)(_(answer|output))?")
# A time that is measured in a run, and so differs in the next.
TIMING = re.compile(r"(?i)(.*[._])?(latency|elapsed|(total|working|response)_?time).*")
# Whatever a model, or its judge, has written.
ANSWER = re.compile(
    r"(?i)(.*[._])?(resps|response|answer|output|completion|prediction|error"
    r"|reason(ing)?|explanation|rationale|verdict|feedback|critique)"
)


def columns_named(table: Table, pattern: re.Pattern[str], *others: str) -> list[str]:
    """Those whose whole name matches the pattern, or is one of `others` in any case."""
    return [name for name in table.names if pattern.fullmatch(name) or name.lower() in others]


def as_if_alone(table: Table, model: str) -> Table:
    """In a table with a column for each model, `output_old` is the `output` of the model `old`."""
    affix = re.compile(rf"^{re.escape(model)}[._ ]|[._ ]{re.escape(model)}$")
    own = {affix.sub("", name): name for name in table.names if affix.search(name)}
    more = {plain: table.frame[name] for plain, name in own.items() if plain not in table.names}
    return table.take(np.arange(len(table)), more) if more else table


def response_columns(table: Table) -> list[str]:
    """Failing a clear name, `answer` may be the model's, although it may also be the right one."""
    unclear = (name for name in table.names if name.lower() in ("pred", "prediction", "answer"))
    return columns_named(table, RESPONSE) or [
        one for one in unclear if not table.holds_numbers(one)
    ]
