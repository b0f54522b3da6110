"""Inspect's logs: an .eval archive, or one JSON document."""

import io
import json
import sys
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any

from resample_cli.extras import extra
from resample_cli.results.logs.log import (
    ERROR,
    GRADED,
    Log,
    digest_of,
    laid_out_as,
    unfinished_error,
)
from resample_cli.results.shown_answers import ITEMS, SHOWN, shows_answer
from resample_cli.tables.files import check_size
from resample_cli.text.phrases import quoted

Record = dict[str, Any]

# These scorers find an empty target in any answer.
_MATCHERS = ("includes", "match")


def is_its(document: Mapping[str, Any]) -> bool:
    return {"status", "eval", "version"} <= document.keys()


def read_document(document: Mapping[str, Any], source: str) -> tuple[list[Record], Log]:
    with laid_out_as("Inspect", source):
        _check_status(document, source)
        return _read(document, document["samples"], source)


def read_archive(content: bytes, source: str) -> tuple[list[Record], Log]:
    # Its members are compressed by zstd, which Python's own zipfile reads from 3.14.
    is_new = sys.version_info >= (3, 14)
    library = zipfile if is_new else extra("backports.zstd.zipfile", "inspect", source)
    with laid_out_as("Inspect", source), library.ZipFile(io.BytesIO(content)) as archive:

        def member(name: str) -> Any:
            check_size(archive.getinfo(name).file_size, source)
            return json.loads(archive.read(name))

        names = archive.namelist()
        was_killed = "header.json" not in names and "_journal/start.json" in names
        header = {"status": "started"} if was_killed else member("header.json")
        _check_status(header, source)
        samples = member("summaries.json")
        # A summary lacks the messages, which are sought only in the first samples.
        for sample in samples[:ITEMS]:
            if (name := f"samples/{sample['id']}_epoch_{sample['epoch']}.json") in names:
                sample["messages"] = member(name).get("messages")
        return _read(header, samples, source)


def _check_status(header: Mapping[str, Any], source: str) -> None:
    if header["status"] != "success":
        raise unfinished_error(f"its status is {quoted(header['status'])}", source)


def _read(
    header: Mapping[str, Any], samples: Sequence[Record], source: str
) -> tuple[list[Record], Log]:
    # A sample that was tried again is listed again, and the last one counts.
    records = list({(one["id"], one["epoch"]): _record(one) for one in samples}.values())
    total = (header.get("results") or {}).get("total_samples", 0)
    if len(records) < total:
        raise unfinished_error(f"it has {len(records):,} of {total:,} samples", source)
    values: dict[str, str] = {}
    for scorer, score in (entry for record in records for entry in record["scores"].items()):
        keys = [f".{key}" for key in score["value"]] if isinstance(score["value"], dict) else [""]
        values |= {f"{scorer}{key}": f"scores.{scorer}.value{key}" for key in keys}
    graded = tuple(values[name] for name in _MATCHERS if name in values)
    scorers = {
        values[one["name"]]: json.dumps(one.get("options") or {}, sort_keys=True)
        for one in header["eval"].get("scorers") or ()
        if one["name"] in values
    }
    dataset, run = header["eval"].get("dataset") or {}, len({one["id"] for one in records})
    picked = None if dataset.get("shuffled") else (run, dataset.get("samples") or run)
    reducers = (header["eval"].get("config") or {}).get("epochs_reducer") or ["mean"]
    has_mean = "mean" in reducers or len(records) == run
    return records, Log(
        "id",
        "question",
        values,
        try_column="epoch",
        graded=graded,
        scorers=scorers,
        reducer=None if has_mean else reducers[0],
        picked=picked,
        cluster=_cluster(header.get("results") or {}),
    )


def _cluster(results: Record) -> str | None:
    metrics = (one for score in results.get("scores") or () for one in score["metrics"].values())
    keys = ((one.get("params") or {}).get("cluster") for one in metrics)
    return next((f"metadata.{key}" for key in keys if key), None)


def _record(sample: Record) -> Record:
    prompt, error = sample["input"], sample.get("error")
    if isinstance(prompt, list):
        # A message also has an id, which is new in each run.
        prompt = [message["content"] for message in prompt]
    scores = sample.get("scores") or {}
    explanations = " ".join(str(one.get("explanation")) for one in scores.values())
    usage = (sample.get("model_usage") or {}).values()
    costs = [one["total_cost"] for one in usage if one.get("total_cost") is not None]
    return {
        **{key: sample.get(key) for key in ("id", "epoch", "total_time", "working_time")},
        "question": digest_of([prompt, sample.get("target")]),
        "metadata": sample.get("metadata") or {},
        "scores": {name: {"value": one["value"]} for name, one in scores.items()},
        GRADED: sample.get("target") != "",
        "output": _start_of_answer(sample),
        "stop_reason": _stop_reason(sample),
        SHOWN: _shows_answer(sample),
        # A model that grades gives the mark "incorrect" where its verdict cannot be read.
        "grader_error": "failed to parse" if "Grade not found" in explanations else None,
        "tokens": sum(one["total_tokens"] for one in usage),
        "cost": sum(costs) if costs else None,
        ERROR: error["message"] if isinstance(error, dict) else error,
    }


def _stop_reason(sample: Record) -> str | None:
    choices = (sample.get("output") or {}).get("choices")
    return choices[0].get("stop_reason") if choices else None


def _start_of_answer(sample: Record) -> str:
    """Enough to tell an empty answer, or an error. An agent may answer by calling a tool."""
    messages = (one["message"] for one in (sample.get("output") or {}).get("choices") or ())
    return "".join(str(one.get("content") or one.get("tool_calls") or "") for one in messages)[:200]


def _shows_answer(sample: Record) -> bool:
    """The prompt ends with the user's last message. Of a chat, the last input is the question."""
    question = sample["input"]
    if isinstance(question, list):
        question = question[-1]["content"]
    asked = list(sample.get("messages") or [])
    while asked and asked[-1].get("role") != "user":
        asked.pop()
    prompt = "".join(str(message["content"]) for message in asked)
    return shows_answer(prompt, [question, sample.get("target")])
