"""The calls of cli/parquet/library.h, as `catenc._commands` makes them.

The columns that an output copies never cross into C. The source holds each batch of them until the
writer asks, which is sound since a pass writes every row once, and in order.
"""

import contextlib
import os
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from catenc._parquet.reading import ParquetTable
from catenc._parquet.texts import as_text

# Smaller blocks are gathered into one row group, since readers pay for each.
_GROUP_ROWS = 1 << 16
_GROUP_BYTES = 32 << 20


class Source:
    def __init__(self, table: ParquetTable) -> None:
        self.table = table
        self.has_changed = table.has_changed
        self._batches: Iterator[pa.RecordBatch] = iter(())
        self._held: deque[pa.RecordBatch] = deque()

    def scan(
        self, read: list[int], spelt: list[int], printed: list[int], held: list[int], rows: int
    ) -> Any:
        fields = [self.table.schema.field(position) for position in read + printed]
        are_text = [position in spelt for position in read] + [True] * len(printed)
        schema = pa.schema(
            pa.field(field.name, pa.large_string()) if is_text else field
            for field, is_text in zip(fields, are_text, strict=True)
        )

        def lend(batch: pa.RecordBatch) -> pa.RecordBatch:
            if held:
                self._held.append(batch.select(range(len(fields), batch.num_columns)))
            if not any(are_text):
                return batch.select(range(len(fields)))
            pairs = zip(batch.columns, are_text, strict=False)
            columns = [as_text(column) if is_text else column for column, is_text in pairs]
            return pa.RecordBatch.from_arrays(columns, schema=schema)

        self._held.clear()
        self._batches = map(lend, self.table.batches(read + printed + held, rows))
        return schema.__arrow_c_schema__()

    def next(self) -> Any:
        batch = next(self._batches, None)
        return None if batch is None else batch.__arrow_c_array__()[1]

    def take_held(self, rows: int) -> list[pa.Array]:
        """The next rows, which lie in one batch as each block does."""
        batch = self._held.popleft()
        if rows < len(batch):
            self._held.appendleft(batch.slice(rows))
        return list(batch.slice(0, rows).columns)

    def locate(self, row: int) -> tuple[bytes, int]:
        for part, rows in zip(self.table.parts, self.table.part_rows, strict=True):
            if row < rows:
                return os.fsencode(part.path), row
            row -= rows
        raise IndexError(row)

    def close(self) -> None:
        self._batches = iter(())


def open_table(path: bytes) -> tuple[Source, Any, int]:
    table = ParquetTable(Path(os.fsdecode(path)))
    return Source(table), table.schema.__arrow_c_schema__(), sum(table.part_rows)


def _carried_metadata(table: ParquetTable, held: list[int]) -> dict[bytes, bytes]:
    """Most notes in a footer list its columns, and Spark would see no others. These two allow more:
    pandas' index and dtypes, and GeoParquet's shapes while their columns are all there."""
    wanted = [b"pandas", *[b"geo"] * (len(set(held)) == len(table.schema))]
    return {name: note for name, note in (table.schema.metadata or {}).items() if name in wanted}


class Writer:
    def __init__(
        self,
        descriptor: int,
        name: bytes,
        source: Source | None,
        held: list[int],
        made: list[tuple[bytes, bool]],
    ) -> None:
        self._name = os.fsdecode(name)
        self._source = source if held else None
        table = self._source and self._source.table
        self._types = [pa.string() if is_text else pa.float64() for _, is_text in made]
        fields = [table.schema.field(position) for position in held] if table else []
        fields += [
            pa.field(own.decode(), kind) for (own, _), kind in zip(made, self._types, strict=True)
        ]
        self._schema = pa.schema(fields, _carried_metadata(table, held) if table else None)
        repeated, count = Counter(self._schema.names).most_common(1)[0]
        if count > 1:
            raise ValueError(
                f'{self._name} would have {count} columns named "{repeated}", which readers of '
                "Parquet refuse; choose the columns with --keep, or write CSV"
            )
        self._waiting: list[pa.RecordBatch] = []
        self._rows = self._bytes = 0
        self._file = os.fdopen(descriptor, "wb", closefd=False)
        with self._blaming():
            self._writer = pq.ParquetWriter(
                self._file,
                self._schema,
                write_page_checksum=True,
                use_deprecated_int96_timestamps=bool(table and table.has_old_timestamps),
            )

    @contextlib.contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except (OSError, pa.ArrowException) as error:
            cause = getattr(error, "strerror", None) or error
            raise OSError(f'cannot write "{self._name}": {cause}') from None

    def write(self, made: list[tuple[bytes | None, ...]], rows: int) -> None:
        columns = self._source.take_held(rows) if self._source else []
        for kind, own in zip(self._types, made, strict=True):
            buffers = [None if data is None else pa.py_buffer(data) for data in own]
            columns.append(pa.Array.from_buffers(kind, rows, buffers))
        self._waiting.append(pa.RecordBatch.from_arrays(columns, schema=self._schema))
        self._rows += rows
        self._bytes += self._waiting[-1].get_total_buffer_size()
        if self._rows >= _GROUP_ROWS or self._bytes >= _GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self._waiting:
            with self._blaming():
                self._writer.write_table(pa.Table.from_batches(self._waiting))
        self._waiting, self._rows, self._bytes = [], 0, 0

    def finish(self) -> None:
        self._flush()
        with self._blaming():
            self._writer.close()
            self._file.flush()

    def close(self) -> None:
        """The file goes first, so that a writer that was not finished can add no footer to it."""
        for own in (self._file, self._writer):
            with contextlib.suppress(OSError, ValueError, pa.ArrowException):
                own.close()
        self._writer.is_open = False
