"""A Parquet file, or a folder of parts, as batches of one schema and in one order.

Every footer is checked before the first row is read. After that one part is open at a time, and is
read a page at a time, so memory follows a batch, and not a row group. Each failure names its file.
"""

import contextlib
import functools
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from catenc._parquet.parts import Part, find_parts, key_type, stamp
from catenc._parquet.schemas import CODED_TEXT, labels_of, unite
from catenc._parquet.texts import array_of
from catenc._text import quoted

_BATCH_ROWS = 1 << 16
_BATCH_BYTES = 32 << 20
_READ_BYTES = 1 << 16  # for each column, and more where a page is larger
_DICTIONARY_BYTES = 1 << 19
_TEXTS = (pa.string(), pa.large_string(), pa.string_view())
_UNKNOWN_TO_OLDER = re.compile("Logical ?[Tt]ype|Expected all lists to be of size")
# A line of a printed schema, which alone shows a group's type.
_UNWRITABLE = re.compile(r"^  \w.* field_id=\S+ (.*) \((Interval|Variant)\b.*\)(?:;| \{)$", re.M)


def _without_footer(path: Path) -> str:
    with path.open("rb") as file:
        if file.read(4) in (b"", b"PAR1", b"PARE"):
            return "this Parquet file is damaged, or still being written; write or copy it again"
    if path.suffix.lower() == ".parquet":
        return "this file is not Parquet, despite its name; if it is CSV, rename it"
    return (
        "this file is not Parquet, and a folder is read only as Parquet parts; move it out, or "
        "name one file"
    )


@contextlib.contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (OSError, ValueError, pa.ArrowException) as error:
        if isinstance(error, OSError) and error.errno:
            name = error.filename or path
            raise OSError(f'cannot read "{name}": {os.strerror(error.errno)}') from None
        cause = " ".join(str(error).split()).rstrip(".")
        if "crypt" in cause.lower():
            problem = "this Parquet file is encrypted; write a decrypted copy"
        elif isinstance(error, NotImplementedError) or _UNKNOWN_TO_OLDER.search(cause):
            problem = f"pyarrow {pa.__version__} cannot read this ({cause}); try a later release"
        elif "magic bytes" in cause or "file size is" in cause:
            problem = _without_footer(path)
        else:
            problem = f"this Parquet file is damaged ({cause}); write or copy it again"
        raise ValueError(f"{path}: {problem}") from None


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Callable[..., pq.ParquetFile]]:
    """Gives a maker of readers. It opens the file, as pyarrow would take s3:x for an address."""
    with _blaming(path), pa.OSFile(os.fsencode(path)) as file:
        yield functools.partial(
            pq.ParquetFile,
            file,
            pre_buffer=False,
            buffer_size=_READ_BYTES,
            page_checksum_verification=True,
            # Spark's old timestamps. In nanoseconds, the year 9999 would wrap round.
            coerce_int96_timestamp_unit="us",
        )


def _coded_columns(file: pq.ParquetFile, index: int, wanted: Collection[str]) -> set[str]:
    """The text columns that a row group stores as indices into small dictionaries. A writer may
    turn to plain values midway, which the footer shows only by their size."""
    leaves = [file.schema.column(place).path for place in range(len(file.schema))]
    counts = Counter(leaves)
    texts = {own.name for own in file.schema_arrow if own.type in _TEXTS and own.name in wanted}
    places = {name: at for at, name in enumerate(leaves) if name in texts and counts[name] == 1}
    # To ask about an encrypted or damaged column aborts the process. To read it first raises.
    if not places or not next(file.iter_batches(1, [index], list(places), use_threads=False), None):
        return set()
    chunks = {name: file.metadata.row_group(index).column(at) for name, at in places.items()}
    return {
        name
        for name, own in chunks.items()
        if own.total_uncompressed_size <= _DICTIONARY_BYTES + 3 * own.num_values
        and any("DICTIONARY" in encoding for encoding in own.encodings)
    }


class ParquetTable:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.parts = find_parts(path)
            self._stamp = stamp(self.parts)
        except OSError as error:
            raise OSError(f'cannot read "{error.filename}": {error.strerror}') from None
        if not self.parts:
            raise ValueError(f"{path}: this folder holds no Parquet file; check the path")
        self.part_rows: list[int] = []
        self.has_old_timestamps = False
        self._first: Part | None = None
        for part in self.parts:
            self._admit(part)
        self.stored = len(self.schema)  # the columns after these come from the folders
        self._add_keys()

    def _admit(self, part: Part) -> None:
        """A part with no rows has a say only if all are so: its writer may not have known types."""
        with _opened(part.path) as reader:
            file = reader()
            schema, rows = file.schema_arrow, file.metadata.num_rows
            leaves = [file.schema.column(index) for index in range(len(file.schema))]

        if self._first is None or (rows and not any(self.part_rows)):
            self._first = part
            self.schema: pa.Schema = schema
            self.has_old_timestamps = any(own.physical_type == "INT96" for own in leaves)
            self.has_old_timestamps &= all(own.logical_type.type != "TIMESTAMP" for own in leaves)
        elif rows:
            self.schema = unite(self.schema, self._first.path, schema, part.path)
            if part.keys.keys() != self._first.keys.keys():
                raise ValueError(
                    f"{part.path}: its folders name other partition columns than those of "
                    f"{self._first.path}; move one of them out of {self.path}"
                )
        self.part_rows.append(rows)

    def _add_keys(self) -> None:
        """polars also stores a partition's columns in its files, where they have their types."""
        assert self._first is not None
        for name in self._first.keys:
            if name not in self.schema.names:
                kind = key_type([part.keys.get(name) for part in self.parts])
                self.schema = self.schema.append(pa.field(name, kind))

    def has_changed(self) -> bool:
        try:
            return stamp(find_parts(self.path)) != self._stamp
        except (OSError, ValueError):
            return True

    def check_copyable(self, positions: Sequence[int]) -> None:
        """pyarrow reads two of Parquet's types as their bare bytes, and would write them so."""
        assert self._first is not None
        with _opened(self._first.path) as reader:
            kinds = dict(_UNWRITABLE.findall(str(reader().schema)))
        for name in (self.schema.field(position).name for position in positions):
            if name in kinds:
                raise ValueError(
                    f"{self.path}: column {quoted(name)} has the type {kinds[name].upper()}, which "
                    "pyarrow cannot copy; choose other columns with --keep, or convert it to text"
                )

    def coded_columns(self, positions: Sequence[int]) -> set[str]:
        """Those worth reading as CODED_TEXT, which spares hashing each row's text to look it up and
        again to write it. The first row group stands for all."""
        assert self._first is not None
        names = self.schema.names
        with _opened(self._first.path) as reader:
            file = reader()
            wanted = {names[position] for position in positions}
            return _coded_columns(file, 0, wanted) if file.num_row_groups else set()

    def schema_of(self, positions: Sequence[int], coded: Collection[str]) -> pa.Schema:
        fields = map(self.schema.field, positions)
        return pa.schema(own.with_type(CODED_TEXT) if own.name in coded else own for own in fields)

    def batches(
        self, positions: Sequence[int], most_rows: int, coded: Collection[str] = ()
    ) -> Iterator[pa.RecordBatch]:
        """The columns at these places of the schema. No batch is empty."""
        schema = self.schema_of(positions, coded)
        labels = labels_of(self.schema)
        names = list(dict.fromkeys(labels[own][0] for own in positions if own < self.stored))
        for part, rows in zip(self.parts, self.part_rows, strict=True):
            for batch in _part_batches(part.path, names, coded, most_rows) if rows else ():
                stored = dict(zip(labels_of(batch.schema), batch.columns, strict=True))
                columns = [
                    _conformed(stored[labels[position]], field.type)
                    if position < self.stored
                    else pa.repeat(_key(part.keys[field.name], field.type), len(batch))
                    for position, field in zip(positions, schema, strict=True)
                ]
                yield pa.RecordBatch.from_arrays(columns, schema=schema) if columns else batch


def _key(text: str | None, kind: pa.DataType) -> pa.Scalar:
    return _conformed(array_of([text]), kind)[0]


def _conformed(column: pa.Array, kind: pa.DataType) -> pa.Array:
    if column.type == kind:
        return column
    if pa.types.is_dictionary(kind) and not pa.types.is_dictionary(column.type):
        column = column.cast(kind.value_type).dictionary_encode()
    return column.cast(kind)


def _part_batches(
    path: Path, names: list[str], coded: Collection[str], most_rows: int
) -> Iterator[pa.RecordBatch]:
    with _opened(path) as reader:
        plain = reader()
        file = reader(metadata=plain.metadata, read_dictionary=list(coded))
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            if group.num_rows == 0:
                continue
            # Equal cuts, so that the row groups made from these have no small remainders.
            cuts = max(-(-group.num_rows // most_rows), group.total_byte_size // _BATCH_BYTES)
            size, left = -(-group.num_rows // cuts), group.num_rows
            # The dictionary of a group that has plain values would grow from batch to batch.
            is_coded = cuts == 1 or _coded_columns(plain, index, coded) == set(coded)
            for batch in (file if is_coded else plain).iter_batches(
                size, [index], names, use_threads=False
            ):
                left -= len(batch)
                yield batch
            if left:
                raise ValueError("a row group has other rows than the footer counts")


def read_columns(path: Path, positions: Sequence[int] | None = None) -> pa.Table:
    """A file or a folder, with the columns, rows and order that the commands see."""
    table = ParquetTable(path)
    positions = range(len(table.schema)) if positions is None else positions
    batches = table.batches(positions, _BATCH_ROWS)
    return pa.Table.from_batches(batches, table.schema_of(positions, ()))
