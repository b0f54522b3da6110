"""A Report as JUnit XML: one case per rule and model. Its failures agree with the exit code."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from resample_cli.report import ReportData
from resample_cli.text.printable import printable


class Case(NamedTuple):
    name: str
    owner: str
    message: str
    result: Failure | Error | Skipped | None = None


def to_junit(report: ReportData) -> bytes:
    # Jenkins takes a file without cases for a fault.
    cases = list(_cases(report)) or [Case("runs", report.command, "There is no rule to judge.")]
    properties = [(f"warning.{warning.code}", warning.message) for warning in report.warnings]
    properties += [(f"accepted.{notice.code}", notice.message) for notice in report.accepted]
    return _document(report.command, cases, properties, report.timing.seconds)


def error_as_junit(command: str, message: str) -> bytes:
    """For a run that ended without a Report."""
    return _document(command, [Case("runs", command, message, Error(type_="error"))], [], 0.0)


def _cases(report: ReportData) -> Iterator[Case]:
    for gate in report.gates:
        result = None if gate.outcome == "pass" else Failure(type_=gate.outcome)
        if gate.outcome == "inconclusive" and report.inconclusive_passes:
            result = Skipped(type_=gate.outcome)
        is_one_of_several = gate.subgroup is not None and re.search(r"=\s*\*\s*]", gate.rule)
        name = f"{gate.rule} ({gate.subgroup})" if is_one_of_several else gate.rule
        yield Case(name, gate.model or "statistics", gate.reason, result)
    for name, model in report.models.items():
        if model.error is not None:
            yield Case("is fitted", name, model.error, Error(type_="model failed"))
    if report.strict:
        for warning in report.warnings:
            yield Case(warning.code, "warnings", warning.message, Failure(type_="warning"))


def _document(
    command: str, cases: Sequence[Case], properties: Sequence[tuple[str, str]], seconds: float
) -> bytes:
    suite = TestSuite(f"resample {command}")
    for name, text in properties:
        suite.add_property(name, printable(text))
    # GitLab shows only one of the cases that have the same names.
    seen: Counter[tuple[str, str]] = Counter()
    for name, owner, message, result in cases:
        seen[name, owner] += 1
        number = f" ({seen[name, owner]})" if seen[name, owner] > 1 else ""
        case = TestCase(printable(name) + number, printable(owner), round(seconds / len(cases), 3))
        case.system_out = printable(message)
        if result is not None:
            result.message = result.text = printable(message)
            case.result = [result]
        suite.add_testcase(case)
    document = JUnitXml("resample")
    document.add_testsuite(suite)
    document.update_statistics()
    # The schema of Jenkins' xUnit plugin allows this count on a suite, but not on the root.
    del document._elem.attrib["skipped"]
    buffer = io.BytesIO()
    document.write(buffer, pretty=True)
    return buffer.getvalue()
