"""One Parquet file, written a row group at a time to a descriptor that the program has opened.

pyarrow encodes on one thread, and that is most of a run's time. So the encodings are chosen with
care, from the first row group.
"""

import base64
import contextlib
import os
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from catenc._parquet.schemas import CODED_TEXT
from catenc._text import quoted

# Smaller batches are gathered into one row group, since readers pay for each.
GROUP_ROWS = 1 << 16
_GROUP_BYTES = 32 << 20
_WRITE_ROWS = 1 << 14  # between two checks of a page's size


def _repeats(column: pa.ChunkedArray) -> bool:
    """Whether a dictionary may pay. For ids or amounts it takes up to eight times as long as the
    plain values, and more room. Text repays one even where few values repeat."""
    kind = column.type
    if not (pa.types.is_primitive(kind) and column.num_chunks) or pa.types.is_null(kind):
        return True
    if kind.bit_width not in (32, 64):
        return True
    bits = f"u{kind.bit_width // 8}"
    values = np.sort(
        np.concatenate(
            [
                np.frombuffer(own.buffers()[1], bits, own.offset + len(own))[own.offset :]
                for own in column.chunks
            ]
        )
    )
    return bool(4 * np.count_nonzero(values[1:] != values[:-1]) < len(values))


def _is_shuffled_text(column: pa.ChunkedArray) -> bool:
    """The least and greatest of such text let no reader skip a row group, and finding them takes
    longer than all else. Codes are in order of first appearance, so they rise if sorted."""
    if column.type != CODED_TEXT or not column.num_chunks:
        return False
    own = column.chunk(0).indices
    codes = np.frombuffer(own.buffers()[1], np.int32, own.offset + len(own))[own.offset :]
    return bool(8 * np.count_nonzero(codes[1:] < codes[:-1]) > len(codes))


def _encodings(rows: pa.Table) -> dict[str, list[str]]:
    """pyarrow takes paths, such as tags.list.element, which it tells only in a file's footer."""
    empty = pa.BufferOutputStream()
    pq.ParquetWriter(empty, rows.schema).close()
    leaves = pq.read_metadata(pa.BufferReader(empty.getvalue())).schema
    paths = {leaves.column(index).path for index in range(len(leaves))}
    columns = dict(zip(rows.column_names, rows.columns, strict=True))
    return {
        "use_dictionary": [own for own in paths if own not in columns or _repeats(columns[own])],
        "write_statistics": [
            own for own in paths if own not in columns or not _is_shuffled_text(columns[own])
        ],
    }


def _unified(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A row group has one dictionary, and pyarrow would write the rows of any other in full."""
    is_split = column.type == CODED_TEXT and column.num_chunks > 1
    return column.unify_dictionaries() if is_split else column


class ParquetFileWriter:
    """Readers get `schema`, even where the rows come with their text as CODED_TEXT."""

    def __init__(
        self, descriptor: int, name: str, schema: pa.Schema, has_old_timestamps: bool
    ) -> None:
        repeated, count = Counter(schema.names).most_common(1)[0]
        if count > 1:
            raise ValueError(
                f"{name} would have {count} columns named {quoted(repeated)}, which readers of "
                "Parquet refuse; choose the columns with --keep, or write CSV"
            )
        self._name, self._schema, self._has_old_timestamps = name, schema, has_old_timestamps
        self._file = os.fdopen(descriptor, "wb", closefd=False)
        self._writer: pq.ParquetWriter | None = None
        self._waiting: list[pa.RecordBatch] = []
        self._rows = self._bytes = 0

    @contextlib.contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except (OSError, pa.ArrowException) as error:
            cause = getattr(error, "strerror", None) or error
            raise OSError(f'cannot write "{self._name}": {cause}') from None

    def add(self, columns: list[pa.Array]) -> None:
        pairs = zip(self._schema, columns, strict=True)
        schema = pa.schema(field.with_type(column.type) for field, column in pairs)
        batch = pa.RecordBatch.from_arrays(columns, schema=schema)
        self._waiting += [batch] if len(batch) else []
        self._rows += len(batch)
        self._bytes += batch.get_total_buffer_size()
        if self._rows >= GROUP_ROWS or self._bytes >= _GROUP_BYTES:
            self._flush()

    def _flush(self) -> pq.ParquetWriter:
        rows = pa.Table.from_batches(self._waiting, None if self._waiting else self._schema)
        rows = pa.Table.from_arrays(list(map(_unified, rows.columns)), schema=rows.schema)
        self._waiting, self._rows, self._bytes = [], 0, 0
        with self._blaming():
            if self._writer is None:
                self._writer = pq.ParquetWriter(
                    self._file,
                    rows.schema,
                    store_schema=False,
                    write_batch_size=_WRITE_ROWS,
                    write_page_checksum=True,
                    use_deprecated_int96_timestamps=self._has_old_timestamps,
                    **_encodings(rows),
                )
            if len(rows):
                self._writer.write_table(rows)
        return self._writer

    def finish(self) -> None:
        writer = self._flush()
        with self._blaming():
            notes = {b"ARROW:schema": base64.b64encode(self._schema.serialize())}
            writer.add_key_value_metadata((self._schema.metadata or {}) | notes)
            writer.close()
            self._file.flush()

    def close(self) -> None:
        """The file goes first, so that a writer that was not finished can add no footer to it."""
        with contextlib.suppress(OSError):
            self._file.close()
        if self._writer is not None:
            with contextlib.suppress(OSError, ValueError, pa.ArrowException):
                self._writer.close()
            self._writer.is_open = False
