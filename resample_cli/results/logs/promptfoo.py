"""The JSON that promptfoo writes, in which each prompt and provider is a model."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from resample_cli.results.logs.log import (
    CACHED,
    ERROR,
    GRADED,
    Log,
    digest_of,
    laid_out_as,
    unfinished_error,
)
from resample_cli.results.shown_answers import SHOWN, shows_answer

Record = dict[str, Any]

# The `failureReason` of an error. A failed assertion has 1, and fills in `error` too.
_ERROR_REASON = 2
# How a provider's error begins, which then stands as the grader's reason.
_FAILED_CALL = ("API error", "API call error")
_VERDICTS = ("score", "success")
_COPIED = ("testIdx", "promptIdx", "score", "success", "namedScores", "cost", "latencyMs", "vars")


def is_its(document: Mapping[str, Any]) -> bool:
    results = document.get("results")
    return isinstance(results, dict) and {"results", "stats"} <= results.keys()


def read_document(document: Mapping[str, Any], source: str) -> tuple[list[Record], Log]:
    with laid_out_as("promptfoo", source):
        rows = sorted(document["results"]["results"], key=lambda r: (r["promptIdx"], r["testIdx"]))
        names = _model_names(rows)
        # promptfoo gives each try a testIdx of its own, so tests are numbered by what they hold.
        tests: dict[str, int] = {}
        tries: Counter[tuple[int, int]] = Counter()
        records = []
        for row in rows:
            test = tests.setdefault(digest_of([row["vars"], row["testCase"]]), len(tests))
            tries[row["promptIdx"], test] += 1
            own = {"test": test, "try": tries[row["promptIdx"], test]}
            records.append(own | {"model": names[row["promptIdx"]]} | _record(row))
        _check_finished(document, len({row["testIdx"] for row in rows}), source)
    marks = {"score": "score"}
    log = Log("test", "question", marks, "try", "model", graded=_VERDICTS, verdict="success")
    return records, log


def _record(row: Record) -> Record:
    output = (row.get("response") or {}).get("output")
    return {
        **{key: row.get(key) for key in _COPIED},
        "provider": _provider(row),
        "prompt": row["prompt"]["label"],
        "description": row["testCase"].get("description"),
        "metadata": row["testCase"].get("metadata") or {},
        "question": digest_of(row["vars"]),
        "output": json.dumps(output) if isinstance(output, dict | list) else str(output),
        SHOWN: shows_answer(row["prompt"].get("raw", ""), row["vars"].values()),
        CACHED: bool((row.get("response") or {}).get("cached")),
        "tokens": (row.get("tokenUsage") or {}).get("total"),
        # promptfoo passes a test without assertions, with the score 1.
        GRADED: (row.get("gradingResult") or {}).get("reason") != "No assertions",
        ERROR: (row.get("error") or "unknown") if _has_no_verdict(row) else None,
    }


def _has_no_verdict(row: Record) -> bool:
    """A grader that could not be reached fails its assertion. Not every version tags it."""
    parts = (row.get("gradingResult") or {}).get("componentResults") or ()
    is_ungraded = any(
        (part.get("metadata") or {}).get("graderError")
        or str(part.get("reason")).startswith(_FAILED_CALL)
        for part in parts
        if part
    )
    return is_ungraded or row["failureReason"] == _ERROR_REASON


def _provider(row: Record) -> str:
    return str(row["provider"].get("label") or row["provider"]["id"])


def _model_names(rows: list[Record]) -> dict[int, str]:
    """By promptIdx: the provider, the prompt or both, as far as they differ."""
    sides = {row["promptIdx"]: (_provider(row), row["prompt"]["label"]) for row in rows}
    providers, labels = (list(dict.fromkeys(own)) for own in zip(*sides.values(), strict=True))
    names = {}
    for index, (provider, label) in sides.items():
        # Without a label of its own, a prompt has its whole text for one.
        prompt = label if label.isidentifier() else f"prompt{labels.index(label) + 1}"
        parts = [provider] * (len(providers) > 1) + [prompt] * (len(labels) > 1)
        names[index] = ".".join(parts) or provider
    if len(set(names.values())) < len(names):
        return {index: f"{name}_{index}" for index, name in names.items()}
    return names


def _check_finished(document: Mapping[str, Any], tested: int, source: str) -> None:
    """The file has no status. An export of an interrupted run lacks tests, and its duration."""
    planned = (document.get("config") or {}).get("tests")
    has_ended = "durationMs" in document["results"]["stats"]
    if isinstance(planned, list) and tested < len(planned) and not has_ended:
        raise unfinished_error(f"it has {tested:,} of {len(planned):,} tests", source)
