"""Messages between pystim and a worker: JSON, with tables and matrices beside it as Arrow."""

import json
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pyarrow as pa

LENGTH = struct.Struct("<Q")


@dataclass(frozen=True)
class Matrix:
    values: np.ndarray[Any, Any]
    labels: Sequence[str] | None = None


def send(stream: IO[bytes], message: Mapping[str, Any]) -> None:
    tables: list[pa.Table] = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Matrix):
            tables.append(pa.table({"cells": value.values.astype(float).ravel(order="F")}))
            return {"$table": len(tables) - 1, "shape": value.values.shape, "labels": value.labels}
        is_arrow = isinstance(value, pa.Table)
        tables.append(value if is_arrow else pa.Table.from_pandas(value, preserve_index=False))
        return {"$table": len(tables) - 1}

    frames = [json.dumps(message, default=set_aside).encode(), *map(_serialize, tables)]
    stream.write(LENGTH.pack(len(frames)))
    for frame in frames:
        stream.write(LENGTH.pack(len(frame)))
        stream.write(frame)
    stream.flush()


def receive(stream: IO[bytes], *, as_pandas: bool = True) -> dict[str, Any]:
    def read(size: int) -> bytes:
        data = stream.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def read_length() -> int:
        return LENGTH.unpack(read(LENGTH.size))[0]

    header, *frames = [read(read_length()) for _ in range(read_length())]

    def restore(value: dict[str, Any]) -> Any:
        if "$table" not in value:
            return value
        table = pa.ipc.open_stream(frames[value["$table"]]).read_all()
        if "shape" in value:
            cells = table["cells"].to_numpy().reshape(value["shape"], order="F")
            return Matrix(cells, value["labels"])
        return table.to_pandas() if as_pandas else table

    return json.loads(header, object_hook=restore)


def _serialize(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()
