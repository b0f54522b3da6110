"""A table that git does not hold, and whose script has changed. Both sides get the new table."""

import ast
import os
import re
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from resample_cli import git
from resample_cli.engine.own_code.file_names import script_text
from resample_cli.engine.own_code.mentions import code_files
from resample_cli.engine.own_code.modules import imports_in_source, syntax_tree
from resample_cli.features.against.revision import Revision
from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.tables.cells import Table
from resample_cli.text.phrases import listing, quoted

_WRITES = r"\b(?:to_(?:csv|parquet|feather|excel)|(?:write|sink)[._](?:csv|parquet|table)|fwrite)\("
_TEST = re.compile(r"test[_-]|conftest")


def built_table_doubts(revision: Revision, tables: Sequence[Table]) -> Iterator[Finding]:
    today, untracked = revision.untracked.today, revision.untracked.names
    for table in tables:
        file = Path(table.source).resolve()
        if not any(file.is_relative_to(today / name) for name in untracked):
            continue
        texts = (one for one in git.mentioning(file.name, today) if not _TEST.match(one.name))
        code = _with_imports([one for text in texts for one in _makers(text, file)], today)
        edited = code.intersection(revision.untracked.changed)
        own, old = sorted(one.relative_to(today) for one in edited), revision.untracked.old
        if names := [quoted(str(one)) for one in own if _logic(today / one) != _logic(old / one)]:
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


def _with_imports(scripts: list[Path], root: Path) -> set[Path]:
    """A script in another language than Python is taken to run all the code that it mentions."""
    waiting = [one.resolve() for one in scripts if one.suffix == ".py"]
    found = code_files(str(one) for one in scripts if one.suffix != ".py")
    while waiting:
        if (file := waiting.pop()) in found or not file.is_file():
            continue
        found.add(file)
        # Relative imports are resolved from the root, and others from each likely folder.
        module = ".".join(Path(os.path.relpath(file, root)).with_suffix("").parts)
        module = module.removesuffix(".__init__")
        folders = (root, root / "src", file.parent)
        for name, folder in product(imports_in_source(module, file), folders):
            path = folder.joinpath(*name.split("."))
            waiting += [path.parent / f"{path.name}.py", path / "__init__.py"]
    return found


def _logic(file: Path) -> str:
    """Python without its comments, layout and docstrings. Any other code as it is."""
    if file.suffix != ".py":
        return script_text(file)
    tree = syntax_tree(file)
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [one for one in body if not _is_a_docstring(one)]
    return ast.dump(tree)


def _is_a_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
