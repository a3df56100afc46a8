"""Parquet for the wheel's command, from whichever pyarrow is there.

Arrow's C++ interface changes with each version, so the plug-in of core/parquet cannot serve here.
A cell means the same in both.
"""

import math
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

BATCH_CELLS = 200_000
PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def has_cells(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return (
        pa.types.is_primitive(kind)
        or pa.types.is_decimal(kind)
        or str(kind) in ("string", "large_string", "string_view", "null")
    )


def packed(numbers: Any) -> bytes:
    whole = numbers.fill_null(math.nan)
    return bytes(whole.buffers()[1].slice(8 * whole.offset, 8 * len(whole)))


def texts_of(column: Any) -> list[str]:
    return list(column.cast(pa.large_string()).fill_null("").to_pylist())


class ParquetFile:
    """As the class of this name in parquet_plugin.hpp."""

    def __init__(self, contents: memoryview) -> None:
        file = pq.ParquetFile(
            pa.BufferReader(contents), pre_buffer=False, page_checksum_verification=True
        )
        about = file.metadata
        self.rows = about.num_rows
        groups = map(about.row_group, range(about.num_row_groups))
        self.unpacked_bytes = sum(group.total_byte_size for group in groups)
        self.pandas = (about.metadata or {}).get(b"pandas", b"").decode(errors="replace")
        self.fields = [
            (field.name, has_cells(field.type), pa.types.is_dictionary(field.type))
            for field in file.schema_arrow
        ]
        batch_rows = max(BATCH_CELLS // max(about.num_columns, 1), 1000)
        self.batches = file.iter_batches(batch_rows, use_threads=False)

    def next(self) -> int:
        self.batch: Any = next(self.batches, None)
        if self.batch is None:
            return 0
        self.batch.validate(full=True)
        return len(self.batch)

    def cells(self, field: int) -> tuple[bytes, list[str]]:
        """Doubles, and texts that count where those are NaN. Either may be empty."""
        column = self.batch.column(field)
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        kind = column.type
        if pa.types.is_floating(kind):
            return packed(column.cast(pa.float64())), []
        if pa.types.is_integer(kind):
            numbers = column.cast(pa.float64(), safe=False)
            # A long code keeps all its digits.
            rounds = pc.greater_equal(pc.abs(numbers), 2.0**53)
            if not pc.any(rounds).as_py():
                return packed(numbers), []
            return packed(pc.if_else(rounds, None, numbers)), texts_of(
                pc.if_else(rounds, column, None)
            )
        if pa.types.is_duration(kind):
            ticks = column.cast(pa.int64()).cast(pa.float64(), safe=False)
            return packed(pc.divide(ticks, PER_SECOND[kind.unit])), []
        if pa.types.is_boolean(kind):
            column = pc.if_else(column, "True", "False")
        elif pa.types.is_timestamp(kind) and kind.tz:
            in_utc = column.cast(pa.timestamp(kind.unit)).cast(pa.string())
            column = pc.binary_join_element_wise(in_utc, "Z", "")
        return b"", texts_of(column)
