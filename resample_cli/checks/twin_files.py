"""A model's file or module has a twin of the same name, which may be the one that was meant."""

import sys
from collections.abc import Container, Iterable, Iterator
from filecmp import cmp
from pathlib import Path

from resample_cli.engine.own_code.modules import file_of, is_users_own
from resample_cli.records import Finding
from resample_cli.report import Code
from resample_cli.text.phrases import quoted


def beside_spec_doubts(model: str, spec: str, files: Iterable[str]) -> Iterator[Finding]:
    """A spec's paths start in the working directory, and not in the spec's own folder."""
    for file in map(Path, files):
        if _differ(file, twin := Path(spec).parent / file):
            yield Finding(
                Code.MODEL_DIFFERS,
                f"{quoted(model)} uses {quoted(str(file))} of the working directory, but another "
                f"lies beside its spec: {quoted(str(twin), 200)}.",
                remedy="Name the one that is meant by its path from the working directory.",
                column=str(file),
                models=[model],
            )


def module_doubts(model: str, spec: str, modules: Iterable[str]) -> Iterator[Finding]:
    own = sorted(module.partition(".")[0] for module in modules)
    yield from beside_spec_doubts(model, spec, [f"{package}.py" for package in own])
    if not any(is_users_own(package) or Path("src", package).is_dir() for package in own):
        return
    yield from stale_copy_doubts(model, sys.modules)


def stale_copy_doubts(model: str, imported: Container[str]) -> Iterator[Finding]:
    """An edit under `src` does not reach a copy, as from `pip install .` or on PYTHONPATH."""
    for source in sorted(Path("src").glob("*/")):
        package = source.name
        if package not in imported or (file := file_of(package)) is None:
            continue
        files = sorted(source.rglob("*.py"))
        if stale := [one for one in files if _differ(one, file.parent / one.relative_to(source))]:
            yield Finding(
                Code.MODEL_DIFFERS,
                f"{quoted(model)} runs the copy {quoted(str(file.parent), 200)}, which differs "
                f"from {quoted(str(stale[0]), 200)}.",
                remedy="Install it with `pip install -e`, or put src first on PYTHONPATH.",
                column=package,
                models=[model],
            )


def _differ(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and not cmp(one, other, shallow=False)
