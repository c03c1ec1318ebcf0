"""The same as `recurrence`, compiled for one CPU core.

A step's arrays stay in the core's cache, and its activations are one pass over them, which
leaves little but the matrix products. It holds no GIL, so each thread trains a network.
"""

from typing import Any

import numba
import numpy as np
from torch import Tensor

_ONE, _HALF, _SATURATED = np.float32(1), np.float32(0.5), np.float32(8)
# tanh x = x P(x²) / Q(x²) on [-8, 8], fitted to single precision. Unlike a call, it vectorises.
_P = tuple(
    map(np.float32, [0.99999997, 0.134381906, 0.00356415554, 2.17732369e-05, 1.50617987e-08])
)
_Q = tuple(map(np.float32, [1.0, 0.467715114, 0.0261360134, 0.000339917846, 8.45365701e-07]))

_compiled: Any = numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")


def forward(weights: Tensor, states: Tensor, gates: Tensor, cells: Tensor) -> None:
    _forward(weights.numpy(), states.numpy(), gates.numpy(), cells.numpy())


def backward(
    weights: Tensor, states: Tensor, gates: Tensor, cells: Tensor, flow: Tensor, gradient: Tensor
) -> None:
    _backward(*(tensor.numpy() for tensor in (weights, states, gates, cells, flow, gradient)))


@_compiled  # type: ignore[untyped-decorator]
def _tanh(value: Any) -> Any:
    x = min(max(value, -_SATURATED), _SATURATED)
    s = x * x
    above = _P[0] + s * (_P[1] + s * (_P[2] + s * (_P[3] + s * _P[4])))
    return x * above / (_Q[0] + s * (_Q[1] + s * (_Q[2] + s * (_Q[3] + s * _Q[4]))))


@_compiled  # type: ignore[untyped-decorator]
def _forward(weights: Any, states: Any, gates: Any, cells: Any) -> None:
    size, samples = cells.shape[2] * cells.shape[3], cells.shape[3]
    for network in range(len(weights)):
        for step in range(len(gates)):
            np.dot(weights[network], states[step, network], gates[step, network])
            gate = gates[step, network].reshape(4, size)
            entry, forget, candidate, output = gate[0], gate[1], gate[2], gate[3]
            for values in (entry, forget, output):
                for at in range(size):
                    values[at] = _HALF + _HALF * _tanh(_HALF * values[at])
            for at in range(size):
                candidate[at] = _tanh(candidate[at])
            before, cell = cells[step, network].ravel(), cells[step + 1, network].ravel()
            for at in range(size):
                cell[at] = forget[at] * before[at] + entry[at] * candidate[at]
            result = states[step + 1, network].ravel()[-size - 2 * samples :]
            for at in range(size):
                result[at] = output[at] * _tanh(cell[at])


@_compiled  # type: ignore[untyped-decorator]
def _backward(weights: Any, states: Any, gates: Any, cells: Any, flow: Any, gradient: Any) -> None:
    size, samples = cells.shape[2] * cells.shape[3], cells.shape[3]
    into_state, increment = np.empty_like(states[0, 0]), np.empty_like(gradient[0])
    into_cell = np.empty(size, np.float32)
    into_input, recurrent = into_state.ravel(), into_state.ravel()[-size - 2 * samples :]
    for network in range(len(weights)):
        transposed = np.ascontiguousarray(weights[network].T)  # BLAS is a sixth faster on a copy.
        total, added = gradient[network].ravel(), increment.ravel()
        for values in (total, into_cell, into_input):
            for at in range(len(values)):
                values[at] = 0
        for step in range(len(gates) - 1, -1, -1):
            gate, outside = gates[step, network].reshape(4, size), flow[step, network].ravel()
            entry, forget, candidate, output = gate[0], gate[1], gate[2], gate[3]
            before, cell = cells[step, network].ravel(), cells[step + 1, network].ravel()
            for at in range(size):
                into_output, squashed = outside[at] + recurrent[at], _tanh(cell[at])
                into_cell[at] += into_output * output[at] * (_ONE - squashed * squashed)
                output[at] *= (_ONE - output[at]) * into_output * squashed
            for at in range(size):
                opened, proposed = entry[at], candidate[at]
                entry[at] = into_cell[at] * proposed * opened * (_ONE - opened)
                candidate[at] = into_cell[at] * opened * (_ONE - proposed * proposed)
            for at in range(size):
                into_cell[at] *= forget[at]
                forget[at] = into_cell[at] * (_ONE - forget[at]) * before[at]
            np.dot(gates[step, network], states[step, network].T, increment)
            for at in range(len(total)):
                total[at] += added[at]
            np.dot(transposed, gates[step, network], into_state)
            if len(into_input) == 2 * size + 2 * samples:
                for at in range(size):
                    outside[at] = into_input[at]
