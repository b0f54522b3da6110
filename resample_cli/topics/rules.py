"""The forms of a rule, in words."""

from resample_cli.topics.reference import Reference, Topic

# fmt: off
RULES = Topic(
    "Give rules with --require, or in a spec's `require`. A rule passes if its whole interval "
    "satisfies it (exit 0), fails if none of the interval does (exit 1), and is otherwise "
    "inconclusive (exit 3). A doubt about the data or the model blocks it (exit 1). Exit 2 "
    "is for input that cannot be used, and exit 4 for a model that cannot be fitted.",
    [
        Reference("Rules", ("Rule", "Meaning"), [
            ("`accuracy >= 0.80`", "Every model but the constant (Dummy) baselines"),
            ("`forest.rmse <= 4.5`", "One model"),
            ("`new.roc_auc >= old.roc_auc - 0.01`", "No worse than `old` by more than 0.01"),
            ("`new.mae <= 1.02 * old.mae`",
             "No worse by more than 2%, judged on the paired interval of `new − 1.02 × old`"),
            ("`0.8 <= calibration_slope <= 1.2`",
             "The whole interval must lie between the two. It fails if all of it lies to one "
             "side"),
            ("`cost(fp=2,fn=Amount) <= 3`", "A metric with parameters"),
            ("`new.accuracy > baseline.accuracy`", "Really better"),
            ("`recall[sex=female] >= 0.7`",
             "One subgroup. There are also [rules on every subgroup, on two, and on their "
             "gap](subgroups.md#rules)"),
            ('`"svm-rbf".f1 >= 0.7`', "A name that is not a plain word goes in double quotes"),
            ('`"line.coef[gpa]" > 0`', "A bootstrap statistic"),
        ]),
        Reference("Options for rules", ("Option", "Effect"), [
            ("`--gate-on estimate`", "Judge the estimate alone, as most tools do"),
            ("`--on-inconclusive pass`", "Fail only on a clear miss"),
            ("`--strict`", "Also fail on any [warning](warnings.md), even a note"),
        ]),
    ],
    "gates.md",
)
# fmt: on
