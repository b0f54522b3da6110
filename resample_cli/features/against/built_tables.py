"""A table that git does not hold, and whose script has changed. Both sides get the new table."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from resample_cli import git
from resample_cli.engine.own_code.file_names import script_text
from resample_cli.engine.own_code.mentions import code_files
from resample_cli.features.against.revision import Revision
from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import listing, quoted

_WRITES = r"\b(?:to_(?:csv|parquet|feather|excel)|(?:write|sink)[._](?:csv|parquet|table)|fwrite)\("


def built_table_doubts(revision: Revision, tables: Sequence[Table]) -> Iterator[Finding]:
    today, untracked = revision.untracked.today, revision.untracked.names
    for table in tables:
        file = Path(table.source).resolve()
        if not any(file.is_relative_to(today / name) for name in untracked):
            continue
        scripts = (one for text in git.mentioning(file.name, today) for one in _makers(text, file))
        changed = code_files(map(str, scripts)).intersection(git.differing(revision.commit, today))
        if names := sorted(quoted(str(one.relative_to(today))) for one in changed):
            yield Finding(
                Code.SHARED_CODE,
                f"The code that writes {quoted(file.name)} has changed since "
                f"{quoted(revision.name)}, in {listing(names, 3)}. Both sides get today's table, "
                "so this comparison cannot show that change.",
                remedy="Gate a fixed bound too.",
                column=file.name,
            )


def _makers(script: Path, table: Path) -> list[Path]:
    """The script itself if it writes the table, or those in a line of make or the shell that do."""
    text, name = script_text(script), rf"(?<![\w.-]){re.escape(table.name)}(?![\w.])"
    variables = re.findall(rf"(?m)^\s*(\w+)\s*(?:=|<-)(?!.*read).*{name}", text)
    written = "|".join([name, *(rf"\b{variable}\b" for variable in variables)])
    if re.search(rf"{_WRITES}.*(?:{written})", text):
        return [script]
    lines = re.findall(rf"(?m)^\S*{name}\s*:.*(?:\n\t.*)*|^.*\s(?:>|-+o\w*) ?\S*{name}", text)
    return [script.parent / word for line in lines for word in re.findall(r"[\w./-]+", line)]
