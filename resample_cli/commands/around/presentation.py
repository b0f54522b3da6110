"""The Report as callers get it: with its exit code, and in every format."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from pydantic import PrivateAttr

from resample_cli.commands.table import COMMANDS
from resample_cli.output.view import View
from resample_cli.records import Appendix, Export
from resample_cli.report import ReportData

if TYPE_CHECKING:
    import pandas as pd

TEXT_WIDTH = 80


@dataclass(frozen=True)
class RunDetails:
    """What the run knew beyond its JSON. Reports with equal JSON are equal, whatever this holds."""

    per_split: bool = field(default=False, compare=False)
    verbose: bool = field(default=False, compare=False)
    appendix: Appendix = field(default_factory=Appendix, compare=False)
    # The tracebacks of the models that failed, for --debug.
    traces: Sequence[str] = field(default=(), compare=False)
    export: Export | None = field(default=None, compare=False)


class Report(ReportData):
    """The result of one command. Its attributes are the keys of the JSON result.

    `Report.model_validate_json(text)` opens a saved one.
    """

    _run: RunDetails = PrivateAttr(default_factory=RunDetails)

    @property
    def predictions(self) -> "pd.DataFrame | None":
        """The lines of the predictions file. None for a command without it, or a saved result."""
        from resample_cli.output.formats.predictions_file import predictions_frame

        return None if self._run.export is None else predictions_frame(self._run.export)

    def to_frame(self) -> "pd.DataFrame":
        """One row per estimate, test, gate or warning: the CSV format, without empty columns."""
        import pandas as pd

        from resample_cli.output.formats import tidy

        lines = list(tidy.lines_of(self, self._run.per_split))
        used = [name for name in tidy.COLUMNS if any(name in line for line in lines)]
        return pd.DataFrame(lines, columns=used)

    def to_text(
        self, width: int = TEXT_WIDTH, coloured: bool = False, verbose: bool = False
    ) -> str:
        """The tables that a terminal gets. A run with `verbose` always gives all of them."""
        from resample_cli.output.formats.terminal import to_text
        from resample_cli.output.sections import order

        # What a dry run exists for is the whole plan.
        is_dry_run = self.plan is not None and self.plan.fits is not None
        view = replace(self._view(), is_verbose=verbose or self._run.verbose or is_dry_run)
        return to_text(order.for_terminal(view), width, coloured)

    def to_brief(self) -> str:
        """One line for each gate or, without rules, for each score."""
        from resample_cli.output.formats.brief import to_brief

        return to_brief(self._view())

    def to_markdown(self) -> str:
        """For a pull-request comment or a job summary."""
        from resample_cli.output.formats.markdown import to_markdown
        from resample_cli.output.sections import at_a_glance, order

        view = self._view()
        return to_markdown(at_a_glance.at_a_glance(view), order.for_document(view))

    def to_csv(self) -> str:
        """One line per estimate, test, gate or warning."""
        from resample_cli.output.formats.tidy import to_csv

        return to_csv(self, self._run.per_split)

    def to_summary(self) -> str:
        """The estimates and their limits as a flat JSON object, for DVC."""
        from resample_cli.output.formats.summary import to_summary

        return to_summary(self)

    def to_junit(self) -> str:
        """JUnit XML, with one case per rule and model."""
        from resample_cli.output.formats.junit import to_junit

        return to_junit(self).decode()

    def to_html(self) -> str:
        """One self-contained page, with pictures."""
        from resample_cli.output.formats.html import to_page

        command = COMMANDS[self.command]
        return to_page(self._view(), command.headline or command.question)

    def to_figures(self) -> dict[str, str]:
        """Each picture of the page as SVG, by the name of its file."""
        from resample_cli.output.formats.html import to_figures

        return to_figures(self._view())

    def _view(self) -> View:
        return View(self, self._run.appendix, self._run.per_split)

    def _repr_html_(self) -> str:
        from resample_cli.output.formats.html import to_fragment

        return to_fragment(replace(self._view(), is_verbose=self._run.verbose))

    def __str__(self) -> str:
        return self.to_text().rstrip("\n")

    __repr__ = __str__
