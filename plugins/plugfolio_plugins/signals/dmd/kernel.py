"""The compiled path for a fixed λ: one Cholesky factorisation a neighbourhood, and little else.

XᵀX of stacked Hankel matrices changes along each diagonal by one product gained and one lost
for each stock, so it follows from its first row and a matrix of low rank.
"""

import ctypes
from typing import Any

import numba
import numpy as np
from numba.extending import get_cython_function_address

from plugfolio import Floats, Graph, Ints

# trace / λ bounds the condition number. Beyond this, rounding could reach a forecast's 9th digit.
_MOST_TRACE_OVER_RIDGE = 1e7

# numpy's cholesky copies and clears each matrix, which would cost a fifth more.
_DPOTRF = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5)(
    get_cython_function_address("scipy.linalg.cython_lapack", "dpotrf")
)


def solve_ridge(prices: Floats, graph: Graph, delays: int, ridge: float, solved: Floats) -> None:
    """Fill each neighbourhood's row of `solved`, unless the normal equations would be inexact."""
    size = solved.shape[1]
    windows = np.lib.stride_tricks.sliding_window_view(prices, delays, axis=1)[:, :size]
    first_rows = np.einsum("sl,sml->sm", prices[:, :delays], windows)
    right_sides = np.einsum("sl,sml->sm", prices[:, -delays:], windows)
    starts, members = (np.array(a, dtype=np.int64) for a in (graph.starts, graph.members))
    _solve(prices, first_rows, right_sides, starts, members, delays, float(ridge), _DPOTRF, solved)


@numba.njit(nogil=True, cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")  # type: ignore[untyped-decorator]
def _solve(
    prices: Floats,
    first_rows: Floats,
    right_sides: Floats,
    starts: Ints,
    members: Ints,
    delays: int,
    ridge: float,
    dpotrf: Any,
    solved: Floats,
) -> None:
    size = solved.shape[1]
    # The upper triangle of XᵀX + λI, bordered by Xᵀx, whose factor then holds the forward solve.
    gram = np.empty((size + 1, size + 1))
    steps = np.empty((size, size))
    triangle = np.full(1, 76, np.uint8)  # 'L': Fortran's lower triangle is C's upper one.
    order, status = np.full(1, size + 1, np.int32), np.full(1, 0, np.int32)

    for index in range(len(solved)):
        count = starts[index + 1] - starts[index]
        ends, signed_ends = np.empty((2 * count, size)), np.empty((2 * count, size))
        for column in range(size):
            gram[0, column] = gram[column, size] = 0.0
        for place in range(count):
            stock = members[starts[index] + place]
            for column in range(size):
                gram[0, column] += first_rows[stock, column]
                gram[column, size] += right_sides[stock, column]
            gained, lost = prices[stock, delays:], prices[stock]
            for column in range(size):
                ends[2 * place, column] = signed_ends[2 * place, column] = gained[column]
            for column in range(size):
                ends[2 * place + 1, column] = lost[column]
                signed_ends[2 * place + 1, column] = -lost[column]
        np.dot(ends.T, signed_ends, steps)

        gram[0, 0] += ridge  # The running sums carry it down the diagonal.
        trace = gram[0, 0]
        for row in range(1, size):
            below, above, step = (
                gram[row, row:],
                gram[row - 1, row - 1 :],
                steps[row - 1, row - 1 :],
            )
            for column in range(size - row):
                below[column] = above[column] + step[column]
            trace += below[0]
        if trace > _MOST_TRACE_OVER_RIDGE * ridge:
            continue
        gram[size, size] = 1e200  # Any corner will do that keeps the matrix positive definite.
        dpotrf(triangle.ctypes, order.ctypes, gram.ctypes, order.ctypes, status.ctypes)
        if status[0] != 0:
            continue

        for row in range(size - 1, -1, -1):
            factors, known = gram[row, row + 1 :], solved[index, row + 1 :]
            total = 0.0
            for column in range(size - row - 1):
                total += factors[column] * known[column]
            solved[index, row] = (gram[row, size] - total) / gram[row, row]
