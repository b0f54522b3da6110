"""Judgements that list only the relevant documents, and only those that a run had found."""

from pathlib import Path

import numpy as np
import pytest
from harness import report


@pytest.mark.parametrize(
    ("judged_depth", "rule", "is_blocked"),
    [
        (10, "recall@10 >= 0.6", True),
        (12, "recall@10 >= 0.6", False),
        (10, "recall@5 >= 0.4", False),
    ],
)
def test_a_recall_of_all_that_the_run_itself_found(judged_depth, rule, is_blocked):
    is_relevant = np.random.default_rng(0).random((100, 12)) < np.linspace(0.7, 0.25, 12)
    judged = np.argwhere(is_relevant[:, :judged_depth])
    Path("a.qrels").write_text("".join(f"q{query} 0 d{rank} 1\n" for query, rank in judged))
    lines = (f"q{query} Q0 d{rank} {rank + 1} {-rank} a\n" for query, rank in np.ndindex(100, 10))
    Path("a.run").write_text("".join(lines))
    found = report(f"score a.run --truth a.qrels --require '{rule}'", code=int(is_blocked))
    assert found["gates"][0].get("blocked_by", []) == ["no-better-than-constant"] * is_blocked
