"""Room for the core to write in, and the joining of its pieces."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catenc import _core
from catenc._batches import Batch

# Writes a batch's values into a dense array.
Write = Callable[[Batch, Any], None]


# From this size on, the core's pages are quicker to write than fresh ones from NumPy.
_LARGE_BYTES = 4 << 20


def empty(rows: int, outputs: int, dtype: Any = np.float64) -> NDArray[Any]:
    """Column-major, so that a frame can take each column as it is."""
    size = np.dtype(dtype).itemsize * rows * outputs
    memory: Any = _core.Block(size) if size >= _LARGE_BYTES else None
    return np.ndarray((rows, outputs), dtype, memory, order="F")


def dense(
    batches: Iterable[Batch], rows: int | None, outputs: int, write: Write, dtype: Any = np.float64
) -> NDArray[Any]:
    if rows is None:
        pieces = [dense([batch], batch.rows, outputs, write, dtype) for batch in batches]
        if len(pieces) == 1:
            return pieces[0]
        # The pages of the whole are taken as they are written, while the pieces give theirs back.
        end = sum(map(len, pieces))
        whole = empty(end, outputs, dtype)
        while pieces:
            start = end - len(pieces[-1])
            whole[start:end], end = pieces.pop(), start
        return whole
    matrix = empty(rows, outputs, dtype)
    done = 0
    for batch in batches:
        write(batch, matrix if batch.rows == rows else matrix[done : done + batch.rows])
        done += batch.rows
    if done != rows:
        raise ValueError(f"the table said that it had {rows} rows, but gave {done}")
    return matrix


def sparse(blocks: Iterable[tuple[Any, Any, Any]], outputs: int) -> Any:
    """From each batch's values, indices and row starts."""
    import scipy.sparse

    pieces = []
    for values, indices, row_starts in blocks:
        starts = np.frombuffer(row_starts, np.int64)
        arrays = np.frombuffer(values), np.frombuffer(indices, np.int32), starts
        pieces.append(scipy.sparse.csr_matrix(arrays, (len(starts) - 1, outputs)))
    if len(pieces) == 1:
        return pieces[0]
    return scipy.sparse.vstack(pieces, "csr") if pieces else scipy.sparse.csr_matrix((0, outputs))
