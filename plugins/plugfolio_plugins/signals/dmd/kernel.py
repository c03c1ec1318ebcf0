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
_compiled: Any = numba.njit(
    nogil=True, cache=True, fastmath={"reassoc", "contract"}, error_model="numpy"
)


def solve_ridge(prices: Floats, graph: Graph, delays: int, ridge: float, solved: Floats) -> None:
    """Fill each neighbourhood's row of `solved`, unless the normal equations would be inexact."""
    first_rows, right_sides = _edges(prices, delays, solved.shape[1])
    starts, members = (np.array(a, dtype=np.int64) for a in (graph.starts, graph.members))
    _solve(prices, first_rows, right_sides, starts, members, delays, float(ridge), _DPOTRF, solved)


@_compiled  # type: ignore[untyped-decorator]
def _edges(prices: Floats, delays: int, size: int) -> tuple[Floats, Floats]:
    """Each stock's first row of XᵀX, and its Xᵀx."""
    first_rows, right_sides = np.zeros((len(prices), size)), np.zeros((len(prices), size))
    for stock in range(len(prices)):
        for lag in range(delays):
            first, last = prices[stock, lag], prices[stock, lag - delays]
            for column in range(size):
                later = prices[stock, np.uint64(lag + column)]  # Unsigned, so that it vectorises.
                first_rows[stock, column] += first * later
                right_sides[stock, column] += last * later
    return first_rows, right_sides


@_compiled  # type: ignore[untyped-decorator]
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
    triangle = np.full(1, 76, np.uint8)  # 'L': Fortran's lower triangle is C's upper one.
    order, status = np.full(1, size + 1, np.int32), np.full(1, 0, np.int32)

    for index in range(len(solved)):
        stocks = members[starts[index] : starts[index + 1]]
        # The first and last columns stay 0, which leaves room for the first row and the border.
        ends = np.zeros((2 * len(stocks), size + 1))
        signed_ends = np.zeros_like(ends)
        for place, stock in enumerate(stocks):
            for row, sign, prices_from in ((2 * place, 1, delays), (2 * place + 1, -1, 0)):
                own, end, signed = prices[stock, prices_from:], ends[row, 1:], signed_ends[row, 1:]
                for column in range(size - 1):
                    end[column], signed[column] = own[column], sign * own[column]
        np.dot(ends.T, signed_ends, gram)
        for stock in stocks:
            for column in range(size):
                gram[0, column] += first_rows[stock, column]
            for column in range(size):
                gram[column, size] += right_sides[stock, column]

        gram[0, 0] += ridge  # The running sums carry it down the diagonal.
        trace = gram[0, 0]
        for row in range(1, size):
            below, above = gram[row, row:], gram[row - 1, row - 1 :]
            for column in range(size - row):
                below[column] += above[column]
            trace += below[0]
        if trace > _MOST_TRACE_OVER_RIDGE * ridge:
            continue
        gram[size, size] = 1e200  # Any corner will do that keeps the matrix positive definite.
        dpotrf(triangle.ctypes, order.ctypes, gram.ctypes, order.ctypes, status.ctypes)
        if status[0] != 0:
            continue

        latest = 0.0
        for row in range(size - 1, -1, -1):
            # The latest result stays out of the sum, so that the sum need not wait for it.
            total, scale = gram[row, size], 1 / gram[row, row]
            for column in range(np.uint64(row + 2), np.uint64(size)):
                total -= gram[row, column] * solved[index, column]
            solved[index, row] = latest = (total - gram[row, row + 1] * latest) * scale
