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


@pytest.mark.parametrize(
    ("are_added", "rule", "code"),
    [(True, "recall@20 >= 0.4", 1), (False, "recall@20 >= 0.4", 0), (True, "recall@5 >= 0.1", 0)],
)
def test_missed_documents_that_were_added_to_the_lists(are_added, rule, code):
    rng, judged, lines = np.random.default_rng(0), [], []
    for query in range(100):
        order = np.argsort(-(rng.normal(size=200) + 1.7 * (np.arange(200) < 4)))
        missed = order[20:][order[20:] < 4] if are_added else []
        listed = [*order[: 20 - len(missed)], *missed]
        judged += [f"q{query} 0 d{document} 1\n" for document in range(4)]
        lines += [f"q{query} Q0 d{one} {rank + 1} {-rank} a\n" for rank, one in enumerate(listed)]
    Path("a.qrels").write_text("".join(judged))
    Path("a.run").write_text("".join(lines))
    found = report(f"score a.run --truth a.qrels --require '{rule}'", code=code)
    assert found["gates"][0].get("blocked_by", []) == ["leakage"] * code


@pytest.mark.parametrize("twins", [("1.1", "1.10"), ("01", "1")])
def test_query_ids_that_are_equal_as_numbers_stay_apart(twins):
    queries = [*twins, *map(str, range(2, 20))]
    Path("a.qrels").write_text("".join(f"{query} 0 d 1\n" for query in queries))
    Path("a.run").write_text("".join(f"{query} Q0 d 1 1 7\n" for query in queries[1:]))
    found = report("score a.run --truth a.qrels --metric mrr")
    assert found["models"]["a"]["metrics"]["mrr"]["estimate"] == pytest.approx(19 / 20)


def test_lists_of_only_relevant_documents_of_one_grade_pass_no_ndcg():
    pairs = list(np.ndindex(60, 8))
    Path("a.qrels").write_text("".join(f"q{query} 0 d{rank} 1\n" for query, rank in pairs))
    Path("a.run").write_text(
        "".join(f"q{q} Q0 d{rank} {rank + 1} {-rank} a\n" for q, rank in pairs)
    )
    found = report("score a.run --truth a.qrels --require 'ndcg@5 >= 0.2'", code=1)
    assert found["gates"][0]["blocked_by"] == ["no-better-than-constant"]


def test_a_query_is_found_with_or_without_its_zeros():
    Path("a.qrels").write_text("".join(f"{query} 0 d 1\n" for query in range(90, 110)))
    Path("a.run").write_text("".join(f"{query:03} Q0 d 1 1 a\n" for query in range(90, 110)))
    assert report("score a.run --truth a.qrels")["models"]["a"]["metrics"]["mrr"]["estimate"] == 1
