"""What went wrong in a run's fits, and what the estimators warned of."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from resample_cli.errors import ModelError
from resample_cli.records import Failure, Finding
from resample_cli.report import Code
from resample_cli.text.phrases import counted, failure_text, quoted

if TYPE_CHECKING:
    from resample_cli.engine.gather import ModelRun


@dataclass(frozen=True)
class FitLog:
    """A step that fits takes the log so far, and returns a longer one."""

    # These two are by model.
    failures: Mapping[str, Failure] = field(default_factory=dict)
    estimator_warnings: Mapping[str, Counter[str]] = field(default_factory=dict)
    findings: Sequence[Finding] = ()

    def with_warnings_of(self, runs: Sequence["ModelRun"]) -> "FitLog":
        counts = dict(self.estimator_warnings)
        for run in runs:
            counts[run.model.name] = counts.get(run.model.name, Counter()) + run.warnings
        findings = [*self.findings, *(one for run in runs for one in run.findings)]
        return replace(self, estimator_warnings=counts, findings=findings)

    def with_failures_of(self, runs: Sequence["ModelRun"], model_count: int) -> "FitLog":
        """Add the runs that failed. Raises a ModelError once all of the study's models have."""
        failures = dict(self.failures)
        for run in runs:
            if run.failure is not None:
                failures.setdefault(run.model.name, run.failure)
        if len(failures) == model_count:
            messages = {name: failure.message for name, failure in failures.items()}
            verb = "be fitted" if any(run.model.can_refit for run in runs) else "predict"
            error = ModelError(failure_text(messages, verb), is_in_code=True)
            error.add_note(next(iter(failures.values())).trace)
            raise error
        return replace(self, failures=failures)

    def warnings(self) -> Iterator[Finding]:
        """Each of an estimator's own warnings once. Those that differ only in numbers are one."""
        for model, counts in self.estimator_warnings.items():
            kinds: dict[str, list[str]] = {}
            for text in counts:
                kinds.setdefault("".join(filter(str.isalpha, text))[:60], []).append(text)
            for texts in list(kinds.values())[:5]:
                times = counted(sum(counts[text] for text in texts), "time")
                message = f"{quoted(model)} warned {times}: {texts[0]}"
                yield Finding(Code.ESTIMATOR_WARNING, message)
