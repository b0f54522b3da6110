"""The keys of a spec. The published JSON Schema is made from these classes."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
    WrapValidator,
)

from resample_cli.errors import InputError
from resample_cli.options.arguments import Trained
from resample_cli.options.flags import FLAGS, PLAN_OPTIONS
from resample_cli.options.values import ModelOutput
from resample_cli.spec.document import Document, Location
from resample_cli.text.phrases import listing, quoted, suggestion


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _rejoined(value: Any) -> Any:
    """In [cost(fp=1,fn=5)], YAML takes the comma for the end of an item."""
    items: list[Any] = []
    for item in _listed(value):
        last = items[-1] if items else None
        if isinstance(item, str) and isinstance(last, str) and last.count("(") > last.count(")"):
            items[-1] = f"{last},{item}"
        else:
            items.append(item)
    return items


def _with_infinities(ends: Any) -> Any:
    if not isinstance(ends, list | tuple):
        return ends
    return [str(end).lower().replace(".inf", "inf") for end in ends]


def _as_step(value: Any) -> Any:
    return {"estimator": value} if isinstance(value, str) or hasattr(value, "fit") else value


def _as_model(value: Any) -> Any:
    if isinstance(value, Trained):
        return {"trained": value}
    if isinstance(value, dict) and isinstance(value.get("estimator"), Trained):
        return {("trained" if key == "estimator" else key): item for key, item in value.items()}
    return _as_step(value)


def _file_loader_or_object(value: Any, as_written: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return LoaderKeys.model_validate(value)
    is_object = isinstance(value, Trained) or hasattr(value, "predict")
    return value if is_object else as_written(value)


def _name_or_object(value: Any, as_name: Callable[[Any], str]) -> Any:
    return value if hasattr(value, "fit") or hasattr(value, "fit_resample") else as_name(value)


def _name_or_callable(value: Any, as_name: Callable[[Any], str]) -> Any:
    return value if callable(value) else as_name(value)


def _as_metric(value: Any) -> Any:
    return {"function": value} if isinstance(value, str) or callable(value) else value


_SCALAR = {"type": ["string", "number", "boolean"]}
_RANGE = {
    "type": "object",
    "properties": {
        "low": {"type": ["number", "string"]},
        "high": {"type": ["number", "string"]},
        "log": {"type": "boolean"},
        "integer": {"type": "boolean"},
    },
    "required": ["low", "high"],
    "additionalProperties": False,
}
_PLAN = {
    "type": "object",
    "properties": {
        option: {
            **({"type": ["array", "string"]} if option == "sizes" else _SCALAR),
            "description": FLAGS[option].help,
        }
        for option in PLAN_OPTIONS
    },
    "additionalProperties": False,
}

Label = Annotated[str, WithJsonSchema(_SCALAR)]
Labels = Annotated[
    list[Label], BeforeValidator(_listed, json_schema_input_type=list[Label] | Label)
]
Choices = Annotated[Any, WithJsonSchema({"anyOf": [{"type": "array", "minItems": 1}, _RANGE]})]
Simpler = Annotated[
    dict[str, Literal["lower", "higher"]],
    Field(description="Which values of a searched parameter give the simpler model."),
]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class StepKeys(Keys):
    estimator: Annotated[str, WrapValidator(_name_or_object)] = Field(
        description="A scikit-learn class name, a dotted path, or module:name."
    )
    params: dict[str, Any] = Field({}, description="Fixed parameters.")
    search: dict[str, Choices] = Field({}, description="A list or a range for each parameter.")
    simpler: Simpler = {}


Step = Annotated[StepKeys, BeforeValidator(_as_step, json_schema_input_type=StepKeys | str)]


class EarlyStoppingKeys(Keys):
    size: float = Field(0.15, gt=0, lt=1, description="The share of training rows to set aside.")
    rounds: int = Field(20, ge=1, description="Stop after this many rounds without a gain.")


class LoaderKeys(Keys):
    function: str = Field(description="module:function, which returns the fitted model.")
    params: dict[str, Any] = Field({}, description="Its arguments.")


class ModelKeys(StepKeys):
    """A model has one of `estimator`, `trained`, `command` and `column`."""

    estimator: Annotated[str, WrapValidator(_name_or_object)] = Field(
        "", description="A scikit-learn class name, a dotted path, or module:name."
    )
    trained: Annotated[str | LoaderKeys | None, WrapValidator(_file_loader_or_object)] = Field(
        None, description="A fitted model's file or MLflow folder, or a function that loads one."
    )
    trusted: Labels = Field([], description="Further types that a skops file may hold.")
    output: ModelOutput | None = Field(
        None, description="What `trained` predicts, if it does not say."
    )
    labels: dict[str, Label] = Field({}, description="The label for each class of `trained`.")
    command: str | list[Label] | None = Field(
        None, description="A program, with {train}, {test} and {out}. It runs without a shell."
    )
    deps: Labels | None = Field(None, description="The files and folders that `command` rests on.")
    timeout: float | None = Field(None, gt=0, le=10**7, description="Seconds for one run of it.")
    column: Label | None = Field(None, description="The column that holds the predictions.")
    proba: bool = Field(False, description="`column` holds scores for the positive class.")
    steps: list[Step] = Field([], description="Run after the preprocessing, before the estimator.")
    features: Labels = Field([], description="This model's own columns.")
    drop: Labels = Field([], description="Columns that this model leaves out.")
    preprocess: Literal["auto", "sparse", "none", "raw"] = Field(
        "auto",
        description="sparse: as auto, with a sparse matrix. none: hand over the typed "
        "frame. raw: the frame as pandas reads it.",
    )
    early_stopping: EarlyStoppingKeys | None = Field(None, description="For a booster.")
    weighted: bool = Field(True, description="false: fit it without the weights.")
    target_transform: Literal["log", "log1p"] | None = None
    threshold: float | None = Field(None, ge=0, le=1, description="On the positive class.")
    trials: int | None = Field(None, ge=1, description="Random search with this many candidates.")


class MetricKeys(Keys):
    function: Annotated[str, WrapValidator(_name_or_callable)] = Field(
        description="A metric's name, or module:function."
    )
    direction: Literal["higher", "lower"] | None = Field(None, description="Which is better.")
    needs: Literal["labels", "probabilities"] = "labels"
    name: str | None = Field(None, description="What reports and rules call it.")
    columns: Labels = Field([], description="Columns that it gets, each under its own name.")
    params: dict[str, Any] = Field({}, description="Its other arguments.")
    range: Annotated[
        tuple[float, float],
        BeforeValidator(_with_infinities),
        WithJsonSchema({"type": "array", "minItems": 2, "maxItems": 2}),
    ] = Field(default_factory=lambda: (-math.inf, math.inf), description="Its lowest and highest.")
    pooled: bool = Field(False, description="Score each repeat's predictions together.")


ModelEntry = Annotated[
    ModelKeys, BeforeValidator(_as_model, json_schema_input_type=ModelKeys | str)
]
MetricEntry = Annotated[
    MetricKeys, BeforeValidator(_as_metric, json_schema_input_type=MetricKeys | str)
]


class SpecKeys(Keys):
    """A resample spec: the roles of the columns, the plan, the metrics and the models."""

    target: Label | None = Field(None, description="The column to predict.")
    features: Labels = Field([], description="Default: every usable column.")
    drop: Labels = Field([], description="Columns to leave out.")
    numeric: Labels = Field([], description="Columns that must hold numbers or dates.")
    categorical: Labels = Field([], description="Numbers to treat as categories.")
    text: Labels = Field([], description="Free text, for TF-IDF.")
    group: Label | None = Field(None, description="Rows with one value of it stay together.")
    time: Label | None = Field(None, description="Train on the past, test on the future.")
    weight: Label | None = Field(
        None, description="The rows' weights. With an exposure, the target must be a rate."
    )
    positive: Label | None = Field(None, description="The positive class.")
    plan: Annotated[dict[str, Any], WithJsonSchema(_PLAN)] = {}
    require: Annotated[
        list[Label], BeforeValidator(_rejoined, json_schema_input_type=list[Label] | Label)
    ] = Field([], description="Rules such as 'accuracy >= 0.8'.")
    ignore: Labels = Field([], description="Findings to accept: CODE, or CODE:COLUMN.")
    metrics: Annotated[
        list[MetricEntry],
        BeforeValidator(_rejoined, json_schema_input_type=list[MetricEntry] | MetricEntry),
    ] = Field([], description="The first one drives tuning and comparison.")
    simpler: Simpler = {}
    models: dict[str, ModelEntry] = Field(min_length=1)


def metric_keys(content: Mapping[str, Any], where: str) -> MetricKeys:
    """Check the keys of a metric that came as an argument in Python."""
    try:
        return MetricKeys.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"The {quoted(first['loc'][0])} of a metric cannot be used: {first['msg']}.",
            f"Its keys are {listing(MetricKeys.model_fields)}.",
            where,
        ) from None


def validate(document: Document) -> SpecKeys:
    """Check a spec's keys, and name the line of the first that is wrong."""
    if not isinstance(document.content, dict):
        raise InputError(
            "A spec is a mapping with keys such as `target` and `models`.",
            "The data file comes first on the command line. `resample init` writes a starter spec.",
            document.source,
        )
    try:
        return SpecKeys.model_validate(_without_empty_keys(document.content))
    except ValidationError as error:
        # A misspelt key also leaves the right one missing; the misspelling is the useful news.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        location, key = first["loc"], quoted(first["loc"][-1])
        where = document.at(*location)
        if first["type"] == "extra_forbidden":
            raise InputError(f"Unknown key {key}.", _key_remedy(location), where) from None
        if first["type"] == "missing":
            example = "models: {line: {estimator: LinearRegression}}"
            raise InputError(f"The key {key} is missing.", f"As in: {example}", where) from None
        wanted = "keys and values" if first["type"] in ("model_type", "dict_type") else None
        raise InputError(
            f"{'.'.join(map(str, location))} cannot be {quoted(first['input'])}.",
            f"It takes {wanted}." if wanted else first["msg"].replace("Input", "It") + ".",
            where,
        ) from None


def _without_empty_keys(content: Any, depth: int = 0) -> Any:
    """`params:` with nothing after it means no parameters."""
    if isinstance(content, list):
        return [_without_empty_keys(item, depth + 1) for item in content]
    if not isinstance(content, dict):
        return content
    optional = ("params", "search", "steps", "features", "drop", "numeric", "categorical", "text",
                "plan", "require", "ignore", "metrics", "simpler")  # fmt: skip
    return {
        key: value
        if key in ("params", "search") and depth != 1
        else _without_empty_keys(value, depth + 1)
        for key, value in content.items()
        if not (value is None and key in optional and depth != 1)
    }


def _key_remedy(location: Location) -> str:
    key = str(location[-1])
    if len(location) == 1:
        if key in PLAN_OPTIONS:
            return f"It belongs under `plan`, as in plan: {{{key}: ...}}."
        if key in ModelKeys.model_fields:
            return f"It belongs to a model, as in models: {{my_model: {{{key}: ...}}}}."
        return suggestion(key, SpecKeys.model_fields)
    if location[-2] == "trained" and len(location) > 3:
        return suggestion(key, LoaderKeys.model_fields)
    if location[-2] == "early_stopping" and len(location) > 3:
        return suggestion(key, EarlyStoppingKeys.model_fields)
    if location[0] == "metrics":
        return suggestion(key, MetricKeys.model_fields)
    advice = suggestion(key, (ModelKeys if len(location) == 3 else StepKeys).model_fields)
    return advice if advice.startswith("Did") else f"{advice} Parameters go under `params`."
