"""Runs the study on every core. A part that is run whole rewrites its file and its tables."""

import argparse
import re
import sys
from collections.abc import Collection

from joblib import Parallel, delayed

from calibration import ablation, manual, replay, store, tables
from calibration.cells import Cell
from calibration.parts import PARTS
from calibration.summary import Findings, summarise


def _run(cells: list[Cell], most: int) -> None:
    checks = (delayed(store.unfinished)(store.pieces_of(cell, most)) for cell in cells)
    tasks = [delayed(piece.run)() for own in Parallel(-1)(checks) for piece in own]
    for done, _ in enumerate(Parallel(-1, return_as="generator_unordered")(tasks), 1):
        print(
            f"\r{done} of {len(tasks)} pieces",
            end="\n" if done == len(tasks) else "",
            file=sys.stderr,
        )


def _replay_cell(cell: Cell, most: int, without: Collection[str]) -> tuple[Findings, float]:
    stored = [piece.read() for piece in store.pieces_of(cell, most) if piece.path.exists()]
    records = [replay.replayed(r, without) for part in stored for run in part["runs"] for r in run]
    return summarise([(cell, records)]), sum(part["seconds"] for part in stored)


def replay_cells(cells: list[Cell], most: int, without: Collection[str] = ()) -> Findings:
    """What today's rules make of the stored runs."""
    results = Parallel(-1)(delayed(_replay_cell)(cell, most, without) for cell in cells)
    minutes = sum(seconds for _, seconds in results) / 60
    print(f"The stored runs took {minutes:.0f} minutes of one core.", file=sys.stderr)
    return Findings.join([findings for findings, _ in results])


def _write(page: str, name: str, summary: str) -> None:
    path = store.ROOT / page
    before, mark, rest = path.read_text(encoding="utf-8").partition(f"<!-- study: {name} -->\n")
    text = f"{before}{mark}{summary}\n{rest[rest.index('<!-- end -->') :]}"
    path.write_text(text, encoding="utf-8")
    print(summary)


def _publish(part: str, findings: Findings) -> None:
    everything = tables.every_cell(findings, store.versions())
    (store.ROOT / "calibration" / f"{part}.md").write_text(everything, encoding="utf-8")
    for name, (page, summary) in manual.SUMMARIES[part].items():
        _write(page, name, summary(findings))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m calibration", description=__doc__)
    parser.add_argument("--part", choices=PARTS, help="only this part")
    parser.add_argument("--development", action="store_true", help="spare the set-aside cells")
    parser.add_argument("--match", default="", help="only cells whose name has this pattern")
    parser.add_argument("--most", type=int, default=sys.maxsize, help="replications per cell")
    parser.add_argument("--replay", action="store_true", help="only use the stored runs")
    parser.add_argument(
        "--without", action="append", default=[], choices=sorted(replay.RULE_NAMES), metavar="RULE",
        help="replay with this rule switched off",
    )  # fmt: skip
    parser.add_argument("--rules", action="store_true", help="only the table of what rules do")
    options = parser.parse_args()
    is_replay = options.replay or bool(options.without)
    for part in [] if options.rules else [options.part] if options.part else PARTS:
        cells = [
            cell
            for cell in PARTS[part]
            if re.search(options.match, cell.name)
            and not (options.development and cell.source.set_aside)
        ]
        if not cells:
            continue
        if not is_replay:
            _run(cells, options.most)
        findings = replay_cells(cells, options.most, options.without)
        if len(cells) == len(PARTS[part]) and options.most == sys.maxsize and not is_replay:
            _publish(part, findings)
        else:
            print(tables.every_cell(findings, store.versions()))
    if options == parser.parse_args([]) or options.rules:
        _write("calibration/rules.md", "rules", ablation.rules_table())


if __name__ == "__main__":
    main()
