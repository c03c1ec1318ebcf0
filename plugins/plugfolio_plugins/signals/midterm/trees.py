"""Regression trees as scikit-learn grows them by default: by squared error, to pure leaves.

scikit-learn sorts every input again at each node. Sorting once, and keeping the order through each
split, grows the same trees several times faster.
"""

from typing import Any

import numba
import numpy as np

from plugfolio import Arrays, Floats

_PURE = 1e-15


def grow_trees(inputs: Floats, targets: Floats, counts: Any, rng: np.random.Generator) -> Arrays:
    """A tree for each row of `counts`, which says how often each sample was drawn.

    Nodes are in depth-first order, so a left child follows its parent. `days` is the input that a
    node splits on, or -1; `values` its threshold, or a leaf's mean; `rights` the way to its right
    child. `rng` chooses among splits that are equally good.
    """
    columns = np.ascontiguousarray(inputs.T, dtype=np.float32)
    ranked = np.argsort(columns, axis=1, kind="stable").astype(np.uint32)
    targets = np.ascontiguousarray(targets)
    trees = [
        _grow(columns, ranked, targets, weights.astype(np.float64), rng.permutation(len(columns)))
        for weights in counts
    ]
    days, values, rights = map(np.concatenate, zip(*trees, strict=True))
    return {
        "roots": np.cumsum([0, *(len(tree[0]) for tree in trees[:-1])]),
        "days": days.astype(np.min_scalar_type(-len(columns) - 1)),
        "values": values,
        "rights": rights.astype(np.min_scalar_type(rights.max())),
    }


def tree_predictions(forest: Arrays, inputs: Floats) -> Floats:
    """Samples x trees."""
    days, values, rights = forest["days"], forest["values"], forest["rights"]
    single, samples = inputs.astype(np.float32), np.arange(len(inputs))[:, None]
    nodes = np.tile(forest["roots"], (len(inputs), 1))
    while (inner := days[nodes] >= 0).any():
        nodes += inner * np.where(single[samples, days[nodes]] <= values[nodes], 1, rights[nodes])
    return np.asarray(values[nodes], dtype=np.float64)


@numba.njit(nogil=True, cache=True)  # type: ignore[untyped-decorator]
def _grow(columns: Any, ranked: Any, targets: Floats, weights: Floats, shuffled: Any) -> Any:
    drawn = np.count_nonzero(weights)
    # A node is a span of positions, which holds its samples in the order of each input.
    order, spare = np.empty((len(columns), drawn), np.uint32), np.empty(len(targets), np.uint32)
    goes_left = (weights > 0).astype(np.uint32)
    for day in range(len(columns)):
        samples = ranked[day].copy()
        _partition(samples, goes_left, spare)
        order[day] = samples[:drawn]
    days, rights = np.full(2 * drawn, -1), np.zeros(2 * drawn, np.int64)
    values, residuals = np.empty(2 * drawn, np.float32), np.empty(len(targets))
    pending, node = [(0, drawn, -1)], -1
    while pending:
        (start, stop, parent), node = pending.pop(), node + 1
        if parent >= 0:
            rights[parent] = node - parent
        total = mean = error = 0.0
        for sample in order[0, start:stop]:
            total += weights[sample]
            mean += weights[sample] * targets[sample]
        mean /= total
        for sample in order[0, start:stop]:
            residuals[sample] = weights[sample] * (targets[sample] - mean)
            error += residuals[sample] * (targets[sample] - mean)
        values[node] = mean
        if error <= _PURE * total:
            continue
        day, cut = _best_split(
            columns, order, start, stop, residuals, weights, total, shuffled, node
        )
        if day < 0:
            continue
        low, high = columns[day, order[day, cut - 1]], columns[day, order[day, cut]]
        middle = np.float32((np.float64(low) + high) / 2)
        days[node], values[node] = day, middle if middle < high else low
        for place in range(start, stop):
            goes_left[order[day, place]] = place < cut
        for other in range(len(columns) if stop - start > 2 else 1):
            _partition(order[other, start:stop], goes_left, spare)
        pending.append((cut, stop, node))
        pending.append((start, cut, -1))
    return days[: node + 1], values[: node + 1], rights[: node + 1]


@numba.njit(inline="always", error_model="numpy")  # type: ignore[untyped-decorator]
def _best_split(
    columns: Any,
    order: Any,
    start: int,
    stop: int,
    residuals: Floats,
    weights: Floats,
    total: float,
    shuffled: Any,
    node: int,
) -> tuple[int, int]:
    """The input, or -1 if all are constant, and the position at which the right side begins."""
    best, best_day, best_cut, turn = -1.0, -1, 0, node % len(shuffled)
    for _ in range(len(shuffled)):
        turn = turn + 1 if turn + 1 < len(shuffled) else 0
        day, left, weight = shuffled[turn], 0.0, 0.0
        for place in range(np.uint32(start), np.uint32(stop - 1)):
            sample = order[day, place]
            left += residuals[sample]
            weight += weights[sample]
            # The error falls in proportion to left² / balance.
            balance = weight * (total - weight)
            if left * left > best * balance:  # noqa: SIM102 - the second test is seldom needed
                if columns[day, sample] < columns[day, order[day, place + 1]]:
                    best, best_day, best_cut = left * left / balance * (1 + 1e-12), day, place + 1
        if stop - start == 2 and best_day >= 0:
            break
    return best_day, int(best_cut)


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _partition(samples: Any, goes_left: Any, spare: Any) -> None:
    """Move those that go left to the front, keep each side's order, and take no branch."""
    lefts = rights = np.uint64(0)
    for place in range(len(samples)):
        sample = samples[place]
        samples[lefts] = spare[rights] = sample
        side = np.uint64(goes_left[sample])
        lefts += side
        rights += np.uint64(1) - side
    for place in range(rights):
        samples[lefts + np.uint64(place)] = spare[place]
