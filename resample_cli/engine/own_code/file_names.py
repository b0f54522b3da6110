"""The files that a module's source names. Compiled code may open them, which nothing can watch."""

import ast
import os
import re
from pathlib import Path
from typing import NamedTuple

from resample_cli.engine.own_code.modules import syntax_tree

# A larger file is data.
LARGEST_SCRIPT = 200_000
# These libraries open files in compiled code.
_COMPILED_READERS = frozenset(
    {"pyarrow", "polars", "duckdb", "h5py", "tables", "netCDF4", "cv2", "onnxruntime", "fasttext"}
)
_READING = re.compile(
    r"(?i)(read|scan|load|open|imread).*|.*(file|dataset|session|map)|connect|sql"
)


class FileNames(NamedTuple):
    # The files that exist, of all that a string in the source could mean.
    files: set[str]
    # The first call that has compiled code read a folder, or a file by a computed name.
    blind_call: str | None


def file_names_in(source: Path) -> FileNames:
    tree = syntax_tree(source)
    nodes = list(ast.walk(tree))
    texts = {text for node in nodes if (text := _text_of(node))}
    places = {place for text in texts for place in (text, str(source.parent / text))}
    constants = {
        target.id: text
        for node in tree.body
        if isinstance(node, ast.Assign) and (text := _text_of(node.value))
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    readers = _names_of_readers(nodes)
    calls = (node for node in nodes if isinstance(node, ast.Call) and _reads(node, readers))
    blind = (ast.unparse(call.func) for call in calls if not _names_a_file(call, constants))
    return FileNames(set(filter(os.path.isfile, places)), next(blind, None))


def script_text(file: Path) -> str:
    """Empty for a file that is missing, or too large to be code."""
    is_small = file.is_file() and file.stat().st_size <= LARGEST_SCRIPT
    return file.read_text("utf-8", "replace") if is_small else ""


def _text_of(node: ast.AST) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _names_of_readers(nodes: list[ast.AST]) -> set[str]:
    """The names under which the module imports a compiled reader, or a part of one."""
    names = set()
    for node in nodes:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        for alias in node.names:
            origin = getattr(node, "module", None) or alias.name
            if origin.partition(".")[0] in _COMPILED_READERS:
                names.add(alias.asname or alias.name.partition(".")[0])
    return names


def _reads(call: ast.Call, readers: set[str]) -> bool:
    parts = ast.unparse(call.func).split(".")
    # pandas hands the first to pyarrow. XGBoost and CatBoost open their files in compiled code.
    if parts[-1] == "read_parquet" or (parts[-1] == "load_model" and len(parts) > 1):
        return True
    if parts[-1] == "Booster" and not parts[0].startswith(("lgb", "lightgbm")):
        return any(one.arg == "model_file" for one in call.keywords)
    is_dotted_name = all(part.isidentifier() for part in parts)
    return is_dotted_name and parts[0] in readers and _READING.fullmatch(parts[-1]) is not None


def _names_a_file(call: ast.Call, constants: dict[str, str]) -> bool:
    given = [*call.args, *(one.value for one in call.keywords if one.arg == "model_file")]
    if not given:
        return False
    first = given[0]
    text = constants.get(first.id) if isinstance(first, ast.Name) else _text_of(first)
    return text is not None and os.path.isfile(text)  # noqa: PTH113
