"""A Report's estimates as a small, flat JSON object, for DVC and other metric trackers."""

import json

from resample_cli.report import Interval, ReportData


def to_summary(report: ReportData) -> str:
    """Each estimate under MODEL.METRIC, and its limits under that with _low and _high.

    There is no timing or version in it, so it changes only when a result does.
    """
    intervals: dict[str, Interval] = {
        f"{name}.{metric}": score
        for name, model in report.models.items()
        for metric, score in model.metrics.items()
    }
    intervals |= report.statistics
    if report.final_test is not None:
        intervals |= {
            f"final_test.{name}": score for name, score in report.final_test.metrics.items()
        }
    flat: dict[str, float | None] = {}
    for name, found in intervals.items():
        flat |= {name: found.estimate, f"{name}_low": found.low, f"{name}_high": found.high}
    return json.dumps(flat, indent=2, allow_nan=False) + "\n"
