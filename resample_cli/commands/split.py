"""`split`: write the splits that `cv` or `holdout` would use, for any tool to train on."""

import sys
from dataclasses import replace

from resample_cli.commands.around.output_files import check_ending, check_file, replace_together
from resample_cli.options.arguments import Inputs
from resample_cli.options.parsing import Options
from resample_cli.records import Progress
from resample_cli.splits.schemes import Folds, Holdout, Scheme
from resample_cli.splits.supplied import as_table
from resample_cli.steps.request import read_request
from resample_cli.steps.schedule import check_size
from resample_cli.steps.study import read_study

# Without a spec, this stands for any model that takes the columns as they are. It is never run.
_ANY_MODEL = {"models": {"any": {"command": [sys.executable, "{train}", "{test}", "{out}"]}}}


def run(inputs: Inputs, options: Options, progress: Progress) -> str:
    outputs = options.output.outputs
    for name in outputs:
        check_ending(name, "Splits are saved as CSV.", ".csv")
        check_file(name, [inputs.data, *inputs.specs])
    request = read_request(replace(inputs, specs=inputs.specs or [_ANY_MODEL]), options)
    is_holdout = bool(options.splits.given("test_size"))
    study = read_study(replace(request, rules=[]), "holdout" if is_holdout else "folds")
    scheme: Scheme = Holdout() if is_holdout else Folds(takes_two_sides=True)
    check_size(study, scheme, plans=1)
    rows = study.planner.all_rows if is_holdout else study.planner.set_aside()[0]
    parts = as_table(study.dataset, scheme.plan(study.planner, rows))
    text = "".join(
        part.to_csv(index=False, header=number == 0, lineterminator="\n")
        for number, part in enumerate(parts)
    )
    for name in outputs:
        replace_together({name: text.encode()})
    return "" if outputs else text
