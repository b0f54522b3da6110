"""For `score`: TREC runs and their judgements. Each judged query becomes one item."""

import csv
import io
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from resample_cli.checks.names import swapped_sides
from resample_cli.errors import InputError
from resample_cli.metrics import Metric
from resample_cli.metrics.calls import called, families_of
from resample_cli.metrics.queries import DEFAULT_NAMES, mean_of_queries
from resample_cli.metrics.retrieval import (
    Rankings,
    average_precision,
    ndcg,
    recall,
    reciprocal_rank,
)
from resample_cli.metrics.scorers import LossScorer
from resample_cli.options.arguments import split_label
from resample_cli.options.names import Name
from resample_cli.records import Dataset, Finding, Floats, Ints, Mask, Outcomes, Target
from resample_cli.report import QueryCounts
from resample_cli.results.damaged_runs import RunShape, line_doubts, run_doubts
from resample_cli.results.given import ExternalModel, ExternalPredictions
from resample_cli.results.items import stem
from resample_cli.results.reading import check_names_apart
from resample_cli.tables import files
from resample_cli.text.phrases import quoted

# The fields of a line. The number that counts is the grade, or the score.
_JUDGEMENT = ("query", "0", "document", "grade")
_RESULT = ("query", "Q0", "document", "rank", "score", "tag")
CHECKED_LINES = 20_000


def are_judgements(file: files.File) -> bool:
    """Whether the first line is such as `q1 0 doc7 2`, in any encoding."""
    start = file.content[:2_000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return bool(re.match(rb"\S+[ \t]+(Q0|[\d.]+)[ \t]+\S+[ \t]+-?[\d.]+[ \t]*([\r\n]|$)", start))


class _Lines(NamedTuple):
    """Each line's query and document, as codes into their names, and its number."""

    source: str
    query_names: pd.Index
    queries: Ints
    document_names: pd.Index
    documents: Ints
    numbers: Floats
    # The values of the last field, in which a run names itself.
    tags: Sequence[str]
    # Whether its ranks order most lists otherwise than its scores do.
    is_ranked_otherwise: bool = False


def _read(
    file: files.File, source: str, fields: Sequence[str], encoding: str | None, judged: Any = ()
) -> _Lines:
    """The `judged` documents get the first codes, so that no id is looked up twice."""
    content, number = files.as_utf8(file.content, source, encoding)[0], "score" in fields
    at = fields.index("score" if number else "grade")
    # Of a field that is not used, one byte is enough.
    kinds: dict[Any, Any] = dict.fromkeys(range(len(fields)), "S1")
    kinds |= {0: object, 2: object, at: float, len(fields) - 1: "category" if number else float}
    try:
        frame = pd.read_csv(
            io.BytesIO(content), sep=r"\s+", header=None, dtype=kinds, na_filter=False,
            quoting=csv.QUOTE_NONE,
        )  # fmt: skip
    except ValueError:
        raise _bad_line(content, source, fields, at) from None
    if frame.shape[1] != len(fields) or frame[at].isna().any() or "" in frame.iloc[:, -1].values:
        raise _bad_line(content, source, fields, at)
    codes, names = pd.factorize(np.concatenate([np.array(judged, object), frame[2].to_numpy()]))
    documents = codes[len(judged) :]
    query_names, queries = _queries_of(frame[0])
    lines = _Lines(
        source, query_names, queries,
        pd.Index(names, dtype=object), documents, frame[at].to_numpy(float),
        frame.iloc[:, -1].cat.categories.astype(str).tolist() if number else (),
    )  # fmt: skip
    pairs = np.sort(lines.queries * len(names) + documents)
    for pair in pairs[1:][pairs[1:] == pairs[:-1]][:1]:
        query, document = lines.query_names[pair // len(names)], names[pair % len(names)]
        problem = f"The query {quoted(query)} has the document {quoted(document)} twice."
        raise InputError(problem, "Keep one of the lines.", source)
    return lines._replace(is_ranked_otherwise=number and _ranks_contradict(content, lines))


def _queries_of(ids: pd.Series) -> tuple[pd.Index, Ints]:
    """The ids are texts, so 1.1 is not 1.10. Those that are numbers still sort as numbers."""
    codes, names = pd.factorize(ids, sort=True)
    order = np.argsort(pd.to_numeric(names.to_numpy(), errors="coerce"), kind="stable")
    return names[order], np.argsort(order)[codes]


def _ranks_contradict(content: bytes, run: _Lines) -> bool:
    """Whether the score often rises from one rank to the next, among the first lines."""
    first = itertools.islice(filter(bytes.strip, io.BytesIO(content)), CHECKED_LINES)
    ranks = pd.to_numeric([line.split()[3].decode() for line in first], "coerce").astype(float)
    order = np.lexsort((ranks, run.queries[: len(ranks)]))
    follows = (np.diff(run.queries[order]) == 0) & (np.diff(ranks[order]) == 1)
    rises = np.diff(run.numbers[order])[follows] > 0
    return bool(rises.sum() >= max(20, len(rises) / 5))


def _bad_line(content: bytes, source: str, fields: Sequence[str], at: int) -> InputError:
    remedy = f"Each line of such a TREC file is: {' '.join(fields)}"
    for number, line in enumerate(content.splitlines(), 1):
        words = line.decode().split()
        if words and (len(words) != len(fields) or pd.isna(pd.to_numeric(words[at], "coerce"))):
            problem = f"The line {quoted(' '.join(words))} cannot be read."
            return InputError(problem, remedy, f"{source}, line {number}")
    return InputError("The file has no line that can be read.", remedy, source)


def _in_order(run: _Lines, queries: Ints) -> Ints:
    """The lines of judged queries by score. Ties go by the document's id, as in trec_eval."""
    order = np.flatnonzero(queries >= 0)
    order = order[np.argsort(queries[order], kind="stable")]
    scores = run.numbers[order]
    # Most runs list each query's documents by score already, and sorting them is slow.
    if ((np.diff(queries[order]) == 0) & (scores[1:] > scores[:-1])).any():
        order = order[np.lexsort((-scores, queries[order]))]
        scores = run.numbers[order]
    follows = np.append(False, (np.diff(queries[order]) == 0) & (scores[1:] == scores[:-1]))
    tied = np.flatnonzero(follows | np.append(follows[1:], False))
    documents, places = np.unique(run.documents[order[tied]], return_inverse=True)
    by_id = np.argsort(np.argsort(run.document_names.to_numpy()[documents].astype(str)))
    order[tied] = order[tied][np.lexsort((-by_id[places], np.cumsum(~follows)[tied]))]
    return order


class _Run(NamedTuple):
    lists: Rankings
    # For each of their documents: its score, and whether it is judged.
    scores: Floats
    is_judged: Mask


def _rankings(run: _Lines, judged: _Lines) -> _Run:
    queries = _judged_queries(run.query_names, judged.query_names)[run.queries]
    if queries.max() < 0:
        _refuse_names("query", run, run.query_names, judged, judged.query_names)
    known = np.where(run.documents < len(judged.document_names), run.documents, -1)
    if known.max() < 0:
        own = run.document_names[run.documents[:1]]
        _refuse_names("document", run, own, judged, judged.document_names)
    order, count = _in_order(run, queries), len(judged.document_names) + 1
    queries, documents = queries[order], known[order]
    pairs = pd.Index(judged.queries * count + judged.documents + 1)
    places = pairs.get_indexer(pd.Index(queries * count + documents + 1))
    grades, is_tied = np.append(judged.numbers, 0.0)[places], np.zeros(len(order), dtype=bool)
    lists = Rankings(
        len(judged.query_names), queries, grades, is_tied, judged.queries, judged.numbers
    )
    return _Run(lists, np.nan_to_num(run.numbers[order], posinf=0.0, neginf=0.0), places >= 0)


def _judged_queries(own: pd.Index, judged: pd.Index) -> Ints:
    """The place of each query among the judged ones, or −1. 051 is 51, unless a file has both."""
    bare_own, bare = (names.str.replace(r"^0+(?=\d+$)", "", regex=True) for names in (own, judged))
    is_plain = bare_own.is_unique and bare.is_unique
    return np.asarray(bare.get_indexer(bare_own) if is_plain else judged.get_indexer(own))


def _refuse_names(noun: str, run: _Lines, own: Any, judged: _Lines, others: Any) -> NoReturn:
    raise InputError(
        f"No {noun} of this run is judged: it has {quoted(own[0])}, and {judged.source} has "
        f"{quoted(others[0])}.",
        "Write the ids alike in both files.",
        run.source,
    )


@dataclass(frozen=True)
class RunMetrics:
    """The metrics of some runs. An item's one mark is the number of its run."""

    runs: Sequence[Rankings]
    names = DEFAULT_NAMES
    columns = ()

    def metric(self, text: str, where: str) -> Metric:
        call = called(text, _no_column, where) if families_of(text) else None
        if call is None or (formula := call.family.formula) is None:
            raise InputError(
                f"{quoted(text)} is no metric of ranked lists.",
                "Choose from ndcg, map, mrr, recall@10, precision@10 and success@10.",
                where,
            )
        by_run = np.array([formula(run, **call.values) for run in self.runs])
        metric = mean_of_queries(partial(_scorer, by_run))
        return replace(metric, name=call.name, alias=call.alias, by_row=True)


def _depth_of(metric: str) -> float:
    call = called(metric, _no_column, "")
    # A first hit beyond the twentieth place adds hardly anything.
    most = 20 if call.family.formula is reciprocal_rank else np.inf
    return float(min(call.values.get("k", most), most))


def _counts_misses(metric: str) -> bool:
    return called(metric, _no_column, "").family.formula in (ndcg, average_precision, recall)


def _scorer(by_run: Floats, outcomes: Outcomes) -> LossScorer:
    assert outcomes.marks is not None
    values = by_run[outcomes.marks[:, 0].astype(int), outcomes.rows]
    return LossScorer(values, lambda: values)


def _no_column(name: Name, needs_numbers: bool) -> NoReturn:
    raise InputError(f"TREC files have no column {quoted(name.text)}.", where=name.where)


def read_runs(
    arguments: Sequence[Any], truth: str, file: files.File, encoding: str | None
) -> ExternalPredictions:
    """`file` is the content of `truth`."""
    judged = _read(file, files.source_name(truth), _JUDGEMENT, encoding)
    if judged.numbers.max() <= 0:
        raise InputError("No document is relevant.", "A relevant grade is above 0.", judged.source)
    labelled = [split_label(argument) for argument in arguments]
    if not all(isinstance(path, str) for _, path in labelled):
        raise InputError("With TREC judgements, each run is the path of a file.")
    names = [label or stem(files.source_name(path)) for label, path in labelled]
    check_names_apart(names)
    count, sizes = len(judged.query_names), {judged.source: len(judged.queries)}
    runs, models, unanswered, unjudged = [], [], {}, {}
    shapes: dict[str, RunShape] = {}
    tags: dict[str, str] = {}
    doubts: list[Finding] = []
    items, unknown, target = np.arange(count), np.full(count, np.nan), Target()
    for at, (name, (_, path)) in enumerate(zip(names, labelled, strict=True)):
        run = _read(
            files.read_file(path), files.source_name(path), _RESULT, encoding, judged.document_names
        )
        lists, scores, is_judged = _rankings(run, judged)
        runs.append(lists)
        tags[name] = run.tags[0]
        doubts += line_doubts(name, run.tags, run.is_ranked_otherwise)
        shapes[name] = RunShape.of(lists, scores, is_judged, len(judged.queries))
        # Two runs are one if they have the same scores, and the same grades at each rank.
        sums = [
            np.bincount(lists.queries, own / lists.ranks, count) for own in (scores, lists.grades)
        ]
        margins, marks = np.column_stack(sums).astype(float), np.full((count, 1), float(at))
        models.append(
            ExternalModel(name, Outcomes(target, unknown, unknown, None, margins, marks=marks))
        )
        answered = int(np.count_nonzero(np.bincount(lists.queries)))
        unanswered[name], unjudged[name] = count - answered, len(run.query_names) - answered
        sizes[run.source] = len(run.queries)
    # Its digest is that of the judgements, so that results on the same ones can be told.
    totals = {"grades": np.bincount(judged.queries, judged.numbers).astype(float)}
    return ExternalPredictions(
        Dataset(judged.source, items, target, totals, files=sizes, items=count),
        models,
        _no_column,
        [*swapped_sides(tags), *doubts],
        items=items,
        id_frame=lambda chosen: pd.DataFrame({"query": judged.query_names[chosen]}),
        of_items=RunMetrics(runs),
        rule_checks=[partial(run_doubts, shapes, _depth_of, _counts_misses, judged.numbers)],
        queries=QueryCounts(
            scored=count,
            nothing_relevant=int((runs[0].relevant == 0).sum()),
            unanswered=unanswered,
            unjudged=unjudged,
        ),
    ).as_one_test_set()
