"""The calls of cli/parquet/library.h, as `catenc._commands` makes them.

The columns that an output copies never cross into C. The source holds each batch of them until the
writer asks, which is sound since a pass writes every row once, and in order.
"""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from catenc._parquet.notes import carried
from catenc._parquet.reading import ParquetTable
from catenc._parquet.texts import as_text
from catenc._parquet.writing import GROUP_ROWS, ParquetFileWriter
from catenc._text import quoted


class Source:
    def __init__(self, table: ParquetTable) -> None:
        self.table = table
        self.has_changed = table.has_changed
        self._batches: Iterator[pa.RecordBatch] = iter(())
        self._held: deque[pa.RecordBatch] = deque()

    def scan(
        self, read: list[int], spelt: list[int], printed: list[int], held: list[int], rows: int
    ) -> Any:
        self.table.check_copyable(printed + held)
        coded = self.table.coded_columns(read + printed + held)
        fields = self.table.schema_of(read + printed, coded)
        are_text = [position in spelt for position in read] + [True] * len(printed)
        schema = pa.schema(
            pa.field(field.name, pa.large_string()) if is_text else field
            for field, is_text in zip(fields, are_text, strict=True)
        )

        def spell(column: pa.Array, field: pa.Field) -> pa.Array:
            try:
                return as_text(column, field.metadata or {})
            except (ArithmeticError, ImportError, ValueError) as error:
                raise ValueError(
                    f"{self.table.path}: column {quoted(field.name)} cannot be written as text "
                    f"({error}); write Parquet, or choose other columns with --keep"
                ) from None

        def lend(batch: pa.RecordBatch) -> pa.RecordBatch:
            if held:
                self._held.append(batch.select(range(len(fields), batch.num_columns)))
            if not any(are_text):
                return batch.select(range(len(fields)))
            columns = [
                spell(column, field) if is_text else column
                for column, field, is_text in zip(batch.columns, fields, are_text, strict=False)
            ]
            return pa.RecordBatch.from_arrays(columns, schema=schema)

        self._held.clear()
        self._batches = map(lend, self.table.batches(read + printed + held, rows, coded))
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


class Writer:
    def __init__(
        self,
        descriptor: int,
        name: bytes,
        source: Source | None,
        held: list[int],
        made: list[tuple[bytes, bool]],
    ) -> None:
        self._source = source if held else None
        self._made = [
            pa.field(own.decode(), pa.string() if is_text else pa.float64(), nullable=is_text)
            for own, is_text in made
        ]
        schema, has_old_timestamps = pa.schema(self._made), False
        if self._source:
            table = self._source.table
            fields = [table.schema.field(position) for position in held]
            schema = pa.schema(fields + self._made)
            copied = {table.schema.field(own).name for own in held if own < table.stored}
            schema = schema.with_metadata(carried(table.schema.metadata or {}, copied, schema))
            has_old_timestamps = table.has_old_timestamps
        self._file = ParquetFileWriter(descriptor, os.fsdecode(name), schema, has_old_timestamps)
        self.finish, self.close = self._file.finish, self._file.close

    def write(self, made: list[tuple[memoryview | None, ...]], rows: int) -> None:
        columns = self._source.take_held(rows) if self._source else []
        # The memory is lent for this call alone, and a small batch may have to wait for others.
        keep = bytes if rows < GROUP_ROWS else memoryview
        for field, own in zip(self._made, made, strict=True):
            buffers = [None if data is None else pa.py_buffer(keep(data)) for data in own]
            columns.append(pa.Array.from_buffers(field.type, rows, buffers))
        self._file.add(columns)
