"""What atoms tell their neighbours. For a tensor t of one degree and the harmonics Y of the pair's direction:

    heard_i  = Σ_j  R₀ s_j    + R₁ t_j·Y
    tensor_i = t_i + Σ_j  R₂ s_j Y  + R₃ t_j

Each R is a learned function of the distance for each channel. These are the products of spherical tensors
that need no Clebsch–Gordan coefficients.
"""

import numpy as np

from ..arrays import Array, IntArray
from ..compiled import compiled
from ..learn.tape import Node, Tape

CHANNELS = 64  # a constant, so that the compiler unrolls the loops over it
N_FILTERS = 4 * CHANNELS
_PAIRS_AT_ONCE = 256  # their filters stay in the processor's cache; with more, they are redone, not kept


def exchange(
    tape: Tape, pairs: IntArray, basis: Node, harmonics: Node, filters: Node, scalars: Node, tensors: Node
) -> list[Node]:
    """`heard` (atoms, channels) and the new tensors (atoms, 2l + 1, channels).

    Shapes: basis (pairs, n), harmonics (pairs, 2l + 1), filters (n, N_FILTERS), scalars (atoms, channels).
    """
    blocks = [slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(pairs), _PAIRS_AT_ONCE)]
    parity = tensors.value.dtype.type(-1 if tensors.value.shape[1] % 4 == 3 else 1)

    only = basis.value @ filters.value if len(blocks) == 1 else None

    def inputs(block: slice) -> tuple[IntArray, Array, Array, np.floating, Array, Array]:
        radial = basis.value[block] @ filters.value if only is None else only
        return pairs[block], radial, harmonics.value[block], parity, scalars.value, tensors.value

    heard, updated = np.zeros_like(scalars.value), tensors.value.copy()
    for block in blocks:
        _send(*inputs(block), heard, updated)

    def pull(by_heard: Array, by_updated: Array) -> tuple[Array, ...]:
        by_heard, by_scalars, by_tensors = by_heard.copy(), np.zeros_like(heard), by_updated.copy()
        by_basis, by_harmonics, by_filters = (np.zeros_like(n.value) for n in (basis, harmonics, filters))
        for block in blocks:
            by_radial = _send_back(
                *inputs(block), by_heard, by_updated, by_harmonics[block], by_scalars, by_tensors
            )
            if basis.wanted:
                by_basis[block] = by_radial @ filters.value.T
            if filters.wanted:
                by_filters += basis.value[block].T @ by_radial
        return by_basis, by_harmonics, by_filters, by_scalars, by_tensors

    return tape.record([heard, updated], (basis, harmonics, filters, scalars, tensors), pull)


@compiled
def _send(
    pairs: IntArray,
    radial: Array,
    harmonics: Array,
    parity: np.floating,
    scalars: Array,
    tensors: Array,
    heard: Array,
    updated: Array,
) -> None:
    for p in range(len(pairs)):
        for end in range(2):
            i, j = pairs[p, end], pairs[p, 1 - end]
            for c in range(CHANNELS):
                heard[i, c] += radial[p, c] * scalars[j, c]
            for m in range(harmonics.shape[1]):
                y = harmonics[p, m] * parity if end else harmonics[p, m]
                for c in range(CHANNELS):
                    t = tensors[j, m, c]
                    heard[i, c] += radial[p, CHANNELS + c] * t * y
                    updated[i, m, c] += (
                        radial[p, 2 * CHANNELS + c] * scalars[j, c] * y + radial[p, 3 * CHANNELS + c] * t
                    )


@compiled
def _send_back(
    pairs: IntArray,
    radial: Array,
    harmonics: Array,
    parity: np.floating,
    scalars: Array,
    tensors: Array,
    by_heard: Array,
    by_updated: Array,
    by_harmonics: Array,
    by_scalars: Array,
    by_tensors: Array,
) -> Array:
    """Adds to the last three arguments, and returns the derivatives by `radial`."""
    by_radial = np.zeros_like(radial)
    for p in range(len(pairs)):
        for end in range(2):
            i, j = pairs[p, end], pairs[p, 1 - end]
            for c in range(CHANNELS):
                by_radial[p, c] += by_heard[i, c] * scalars[j, c]
                by_scalars[j, c] += by_heard[i, c] * radial[p, c]
            for m in range(harmonics.shape[1]):
                y = harmonics[p, m] * parity if end else harmonics[p, m]
                by_y = parity - parity  # a zero of the arrays' own precision
                for c in range(CHANNELS):
                    t, s, h, u = tensors[j, m, c], scalars[j, c], by_heard[i, c], by_updated[i, m, c]
                    along, outward = h * radial[p, CHANNELS + c], u * radial[p, 2 * CHANNELS + c]
                    by_tensors[j, m, c] += along * y + u * radial[p, 3 * CHANNELS + c]
                    by_scalars[j, c] += outward * y
                    by_radial[p, CHANNELS + c] += h * t * y
                    by_radial[p, 2 * CHANNELS + c] += u * s * y
                    by_radial[p, 3 * CHANNELS + c] += u * t
                    by_y += along * t + outward * s
                by_harmonics[p, m] += by_y * parity if end else by_y
    return by_radial
