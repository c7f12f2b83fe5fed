"""The one schema of a table's parts.

Parts may differ in how they hold the same values: in the order of their columns, the width of
offsets and indices, the use of a dictionary, or a column that is all null and so has no type. Any
other difference is refused, since a cast could change the values.
"""

from collections import Counter
from pathlib import Path

import pyarrow as pa

from catenc._text import quoted

CODED_TEXT = pa.dictionary(pa.int32(), pa.string())

# A column's name, and how many before it have that name too.
Label = tuple[str, int]


def labels_of(schema: pa.Schema) -> list[Label]:
    seen: Counter[str] = Counter()
    labels = []
    for name in schema.names:
        labels.append((name, seen[name]))
        seen[name] += 1
    return labels


def _is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind))


def _plain(kind: pa.DataType) -> pa.DataType:
    """The type of the values, whatever their layout."""
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    if kind in (pa.string(), pa.string_view()):
        return pa.large_string()
    return pa.large_binary() if kind in (pa.binary(), pa.binary_view()) else kind


def _common(one: pa.DataType, other: pa.DataType) -> pa.DataType | None:
    if one == other or pa.types.is_null(other):
        return one
    if pa.types.is_null(one):
        return other
    if _is_list(one) and _is_list(other):
        items = _common(one.value_type, other.value_type)
        return None if items is None else pa.large_list(items)
    if pa.types.is_struct(one) and pa.types.is_struct(other):
        names = [own.name for own in one]
        if names != [own.name for own in other]:
            return None
        kinds = [_common(ours.type, own.type) for ours, own in zip(one, other, strict=True)]
        return None if None in kinds else pa.struct(zip(names, kinds, strict=True))
    if _plain(one) != _plain(other):
        return None
    if pa.types.is_dictionary(one) and pa.types.is_dictionary(other):
        return pa.dictionary(pa.int32(), one.value_type, one.ordered and other.ordered)
    return _plain(one)


def _differ(path: Path, first: Path, how: str) -> ValueError:
    return ValueError(
        f"{path}: its schema differs from that of {first}: {how}; write all the parts with the "
        "same columns and types, or move this one out of the folder"
    )


def unite(schema: pa.Schema, first: Path, other: pa.Schema, path: Path) -> pa.Schema:
    """`schema` is that of the parts from `first` up to `path`."""
    if schema.equals(other):
        return schema
    ours = dict(zip(labels_of(schema), schema, strict=True))
    theirs = dict(zip(labels_of(other), other, strict=True))
    for label in ours | theirs:
        if label not in theirs or label not in ours:
            verb = "lacks the" if label in ours else "has a further"
            raise _differ(path, first, f"it {verb} column {quoted(label[0])}")
    fields = []
    for label, field in ours.items():
        own = theirs[label]
        kind = _common(field.type, own.type)
        if kind is None:
            how = f"column {quoted(field.name)} is {own.type}, not {field.type}"
            raise _differ(path, first, how)
        fields.append(field.with_type(kind).with_nullable(field.nullable or own.nullable))
    return pa.schema(fields, schema.metadata)
