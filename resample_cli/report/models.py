"""What a Report says of one model."""

from typing import Literal

from pydantic import Field

from resample_cli.report.values import Interval, JsonObject, Number, Params, Score


class ClassScores(JsonObject):
    rows: int
    precision: Number
    recall: Number
    f1: Number


class Confusion(JsonObject):
    """Rows are the true classes. Counts add up over all splits."""

    labels: list[str]
    counts: list[list[int]]
    shares: list[list[Number]]
    per_class: dict[str, ClassScores]


class CandidateResult(JsonObject):
    params: Params
    metrics: dict[str, Score]


class FailedCandidate(JsonObject):
    params: Params
    error: str


class Optimism(JsonObject):
    """How much better the winning inner score looked than the outer score turned out."""

    metric: str
    inner: Number
    outer: Number
    optimism: Number


class Slice(JsonObject):
    """One subgroup."""

    rows: int
    positives: int | None = Field(None, description="Its rows of the positive class.")
    metrics: dict[str, Score]
    too_small: dict[str, str] = Field({}, description="Why a metric cannot be judged on it.")


class Gap(Interval):
    """The largest difference between two subgroups. Its limits hold for all pairs at once."""

    highest: str | None
    lowest: str | None
    too_small: list[str] = Field([], description="The subgroups that it leaves out.")


class Importance(Interval):
    """How much worse the first metric gets without a column. Positive means that it helps."""

    note: str | None = Field(None, description="Why it is null.")


class WeakSlice(JsonObject):
    """Rows on which the loss is clearly higher than on the others."""

    rule: str
    columns: list[str]
    rows: int = Field(description="All the tested rows that meet the rule.")
    confirmed_on: int = Field(description="Those of them that had no part in finding it.")
    metrics: dict[str, Score] = Field(description="On the rows that confirmed it.")
    loss: str = Field(description="The metric that it was judged by.")
    inside: Number
    outside: Number
    difference: Interval = Field(description="`inside` minus `outside`.")


class Explained(JsonObject):
    """How a model was explained."""

    metric: str = Field(description="That of the importances.")
    importance: Literal["permute", "drop"]
    loss: str = Field(description="That of the weak slices.")
    slices_wanted: int
    slices_judged: int | None = Field(None, description="Absent if there are too few rows.")


class PermutationTest(JsonObject):
    """The first metric against its values with the labels shuffled."""

    p: float
    null_mean: float
    count: int = Field(description="The permutations that had a score.")
    metric: str
    shuffled: Literal["rows", "groups", "within-groups"]


class Decomposition(JsonObject):
    """The out-of-bag loss, and its parts. They add up to it for `mse`, but not for `error`."""

    metric: Literal["mse", "error"]
    loss: Number
    bias: Number = Field(description="With the noise, which the data cannot tell from it.")
    variance: Number
    apparent: Number = Field(description="The loss on the training rows themselves.")


class CurvePoint(JsonObject):
    rows: int = Field(description="Training rows: the mean over splits.")
    metrics: dict[str, Score]
    train: dict[str, Score]


class Gain(JsonObject):
    """The held-out score at the largest size, minus that at about half of it."""

    metric: str
    from_rows: int
    to_rows: int
    difference: Interval
    p: Number
    helps: bool | None = Field(description="Whether more rows did better; null if unclear.")


class ModelSource(JsonObject):
    """Where a model comes from, if it is not fitted from today's spec."""

    kind: Literal["trained", "column", "revision"]
    file: str | None = None
    digest: str | None = Field(None, description="The SHA-256 of `file`.")
    function: str | None = Field(None, description="The user's function that loaded it.")
    command: str | None = Field(None, description="The program that makes its predictions.")
    labels: dict[str, str] = Field({}, description="The label that each of its classes stands for.")
    columns: list[str] = Field([], description="Its columns, if it takes them by position.")
    column: str | None = None
    commit: str | None = None


class Recipe(JsonObject):
    """How a model is built, for the paragraph of methods."""

    estimator: str
    steps: list[str] = []
    features: list[str] = Field([], description="Its own, unless it has all of the run's.")
    is_encoded: bool = Field(description="Whether it gets the built-in preprocessing.")
    target_transform: str | None = None
    searched: dict[str, list[str]] = Field({}, description="Each searched parameter's values.")
    candidates: int = 1


class MarginDetails(JsonObject):
    rule: str
    catches: float = Field(description="The loss that this rule stops nine times in ten.")
    share_of_lead: Number = Field(description="The margin, over the lead on a constant guess.")


class ModelPart(JsonObject):
    """Any of a model's keys, as one step or feature gives them."""

    metrics: dict[str, Score] = {}
    error: str | None = Field(None, description="Why the model could not be fitted.")
    params: Params | None = Field(None, description="The parameters that the spec fixes.")
    source: ModelSource | None = Field(
        None, description="Absent for a model that is fitted from today's spec."
    )
    recipe: Recipe | None = None
    rounds: list[int] = Field([], description="With early stopping: those used in each split.")
    confusion: Confusion | None = None
    candidates: list[CandidateResult] = Field(
        [], description="From `cv` with a search, as are `best` and `one_se`."
    )
    failed_candidates: list[FailedCandidate] = []
    best: Params | None = None
    one_se: Params | None = None
    standard_error: Number = Field(None, description="The best candidate's, behind `one_se`.")
    selected: Params | None = Field(
        None, description="The chosen setting. `nested` and `bootstrap` choose it on all rows."
    )
    selections: list[Params] = Field([], description="Each split's own choice.")
    stability: Number = Field(None, description="The share of splits that made the usual choice.")
    optimism: Optimism | None = None
    slices: dict[str, Slice] = Field({}, description="By COLUMN=VALUE.")
    gaps: dict[str, dict[str, Gap]] = Field({}, description="By column, and then by metric.")
    explained: Explained | None = None
    importance: dict[str, Importance] | None = Field(None, description="The highest first.")
    weak_slices: list[WeakSlice] | None = Field(None, description="The worst first.")
    selected_features: dict[str, float] = Field({}, description="The share of splits that kept it.")
    permutation: PermutationTest | None = None
    decomposition: Decomposition | None = None
    curve: list[CurvePoint] = Field([], description="One point for each training size.")
    gain: Gain | None = None
    margins: dict[str, float] = Field({}, description="What nine in ten harmless changes need.")
    margin_details: dict[str, MarginDetails] = {}
    steadiest: str | None = Field(None, description="The metric whose margin is to be preferred.")
    mean_rank: Number = None
    threshold: Number = Field(None, description="Where its scores were cut, if that was given.")


class ModelResult(ModelPart):
    metrics: dict[str, Score]
