"""The paper's network in plain torch."""

import torch
from torch import nn


class PlainNetwork(nn.Module):
    def __init__(self, features=3, hidden=60, dropout=0.2):
        super().__init__()
        self.layers = nn.ModuleList(
            nn.LSTM(size, hidden, batch_first=True) for size in (features, hidden, hidden)
        )
        self.head, self.dropout = nn.Linear(hidden, features), nn.Dropout(dropout)

    def forward(self, inputs, masks=None):
        first = self.layers[0](inputs)[0]
        first = self.dropout(first) if masks is None else first * masks[0]
        last = self.layers[2](self.layers[1](first)[0])[0][:, -1]
        return self.head(self.dropout(last) if masks is None else last * masks[1])

    def packed(self, pick=lambda parameter: parameter):
        """Each module's parameters, or their gradients, side by side as the product keeps them."""
        modules = (*self.layers, self.head)
        return [
            torch.column_stack([pick(p).detach() for p in module.parameters()])
            for module in modules
        ]

    def load(self, packed):
        for module, columns in zip((*self.layers, self.head), packed, strict=True):
            parameters = list(module.parameters())
            widths = [parameter[0].numel() for parameter in parameters]
            for parameter, part in zip(
                parameters, torch.tensor(columns).split(widths, 1), strict=True
            ):
                parameter.data.copy_(part.reshape(parameter.shape))
        return self
