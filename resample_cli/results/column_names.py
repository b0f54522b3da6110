"""What the columns of results are called, where several checks look for the same thing."""

import re

from resample_cli.tables.cells import Table

# What a model wrote.
RESPONSE = re.compile(r"(?i)(model_)?(response|output|completion|generation)")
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
