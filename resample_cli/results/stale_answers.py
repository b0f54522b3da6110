"""Two runs that should differ, and yet have the very same answers, as from a cache."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.results.column_names import MODEL, RESPONSE, columns_named
from resample_cli.results.items import Results
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import quoted

# So many different answers, of so many words in the median, do not all survive a change.
FEWEST_ANSWERS, FEWEST_WORDS = 20, 4

_OF_PROMPTS = re.compile(r"(?i)(system_|full_)?prompt(_(hash|id|name|version|template))?|provider")


def stale_answer_doubts(results: Sequence[Results]) -> Iterator[Finding]:
    """A label or a number may well stay the same under another prompt, but free text does not."""
    for first, second in combinations(results, 2):
        tables = first.table, second.table
        settings = [*columns_named(first.table, _OF_PROMPTS), *columns_named(first.table, MODEL)]
        changed = next((name for name in settings if _are_all_new(*tables, name)), None)
        answers = columns_named(first.table, RESPONSE, "resps") if changed else []
        if any(_is_the_same_text(*tables, name) for name in answers):
            yield Finding(
                Code.SHARED_CODE,
                f"{second.title} has another {quoted(changed)} than {first.title}, and yet every "
                "answer is the same, word for word.",
                remedy="Run it again without its cache.",
                models=[first.name, second.name],
                is_between_models=True,
            )


def _are_all_new(first: Table, second: Table, name: str) -> bool:
    return name in second.names and set(_texts(first, name)).isdisjoint(_texts(second, name))


def _is_the_same_text(first: Table, second: Table, name: str) -> bool:
    if name not in second.names or (texts := _texts(first, name)) != _texts(second, name):
        return False
    words = np.median([len(text.split()) for text in texts])
    return len(set(texts)) >= FEWEST_ANSWERS and bool(words >= FEWEST_WORDS)


def _texts(table: Table, name: str) -> list[str]:
    return sorted(map(str, table.frame[name]))
