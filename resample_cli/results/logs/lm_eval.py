"""The samples of lm-evaluation-harness: JSON Lines, with a line for each question and filter."""

import re

from resample_cli.results.logs.log import Log
from resample_cli.tables.cells import Table


def log_of(table: Table) -> Log | None:
    """None for any other table."""
    if not {"doc_id", "doc_hash", "filter", "metrics"} <= set(table.names):
        return None
    listed = re.findall(r"'([^']+)'", " ".join(table.cells("metrics").texts))
    # For a metric of the whole corpus, such as BLEU, a line holds texts and no mark.
    marks = [name for name in listed if name in table.names and not _holds_lists(table, name)]
    # Under `perplexity`, a line holds its log-likelihood. The task's figure is exp(−mean).
    values, gains = {name: name for name in marks}, ("perplexity",)
    return Log("doc_id", "doc_hash", values, marking="filter", gains=gains)


def _holds_lists(table: Table, name: str) -> bool:
    return str(table.frame[name].iloc[0]).startswith("[")
