"""The columns that can define a weak slice, whether or not a model uses them."""

from contextlib import suppress

from resample_cli.data.builder import DatasetBuilder
from resample_cli.errors import InputError
from resample_cli.records import Dataset, SliceColumn


def read_slice_columns(builder: DatasetBuilder, dataset: Dataset) -> list[SliceColumn]:
    """Every column without a role that would be a usable feature, apart from free text."""
    # A builder remembers what it has read as a feature, so these are read by a new one.
    reader = DatasetBuilder(builder.tables, builder.roles)
    found = []
    for name in builder.without_role():
        if name in dataset.categorical:
            found.append(SliceColumn(name, dataset.categorical[name]))
        elif name in dataset.numeric:
            found.append(SliceColumn(name, dataset.numeric[name], name in dataset.dates))
        elif name not in dataset.text:
            # No model needs it, so a column that cannot be read only defines no slice.
            with suppress(InputError):
                found += _read(reader, name)
    return found


def _read(reader: DatasetBuilder, name: str) -> list[SliceColumn]:
    if reader.why_unusable(name) is not None:
        return []
    if reader.content(name) == "words" or reader.table.holds_categories(name):
        return [SliceColumn(name, reader.labels(name))]
    return [SliceColumn(name, reader.numbers(name), reader.content(name) == "dates")]
