"""One LSTM layer of many networks through time, in torch, for any device.

Shapes, with T steps, K networks, H hidden units, I inputs and B samples:

- weights, K x 4H x (I + H + 2): torch.nn.LSTM's input weights, hidden weights and two biases.
- states, (T + 1) x K x (I + H + 2) x B: each step's input, the output before it, and two ones.
- gates, T x K x 4H x B: input, forget, cell and output, after their activations.
- cells, (T + 1) x K x H x B.

With samples last, each gate is one block of memory and each step one matrix product.
"""

import torch
from torch import Tensor


def forward(weights: Tensor, states: Tensor, gates: Tensor, cells: Tensor) -> None:
    """Fill the gates, the cells and the outputs in `states`."""
    hidden = cells.shape[2]
    for step in range(len(gates)):
        torch.bmm(weights, states[step], out=gates[step])
        entry, forget, candidate, output = gates[step].chunk(4, dim=1)
        gates[step, :, : 2 * hidden].sigmoid_()
        torch.mul(forget, cells[step], out=cells[step + 1]).addcmul_(entry, candidate.tanh_())
        states[step + 1, :, -hidden - 2 : -2] = output.sigmoid_() * cells[step + 1].tanh()


def backward(
    weights: Tensor, states: Tensor, gates: Tensor, cells: Tensor, flow: Tensor, gradient: Tensor
) -> None:
    """Fill the weights' `gradient`. `flow`, T x K x H x B, comes in as the gradient of the
    outputs, and goes out as that of the inputs if there are H of them. The gates are used up."""
    hidden = cells.shape[2]
    into_state, into_cell = torch.zeros_like(states[0]), torch.zeros_like(cells[0])
    gradient.zero_()
    for step in reversed(range(len(gates))):
        entry, forget, candidate, output = gates[step].chunk(4, dim=1)
        into_output, squashed = flow[step] + into_state[:, -hidden - 2 : -2], cells[step + 1].tanh()
        into_cell += into_output * output * (1 - squashed**2)
        of_candidate, carried = into_cell * entry * (1 - candidate**2), into_cell * forget
        entry.mul_(1 - entry).mul_(into_cell * candidate)
        forget.mul_(1 - forget).mul_(into_cell * cells[step])
        output.mul_(1 - output).mul_(into_output * squashed)
        candidate.copy_(of_candidate)
        into_cell = carried
        gradient.baddbmm_(gates[step], states[step].mT)
        torch.bmm(weights.mT, gates[step], out=into_state)
        if states.shape[2] == 2 * hidden + 2:
            flow[step] = into_state[:, :hidden]
