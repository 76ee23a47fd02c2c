"""The descriptors and bases of the shipped models. Sizes were chosen on the validation split."""

import numpy as np

from asecalc.descriptors.environments import EnvironmentDescriptor
from asecalc.descriptors.radial import RadialBasis
from asecalc.models.pair_term import PairTerm

from .records import ELEMENTS

# What a neighbour is like. Elements with little data borrow from their relatives.
_KINDS = np.array(
    [
        # H    C    N    O  halogen  heavy
        [1.0, 0.0, 0.0, 0.0, 0.0, 0.0],  # H
        [0.0, 1.0, 0.0, 0.0, 0.0, 0.0],  # C
        [0.0, 0.0, 1.0, 0.0, 0.0, 0.0],  # N
        [0.0, 0.0, 0.0, 1.0, 0.0, 0.0],  # O
        [0.0, 0.0, 0.0, 0.5, 0.8, 0.0],  # F
        [0.0, 0.7, 0.0, 0.0, -0.3, 0.7],  # Si
        [0.0, 0.0, 0.6, 0.0, 0.0, 0.8],  # P
        [0.0, 0.0, 0.0, 0.5, 0.0, 0.85],  # S
        [0.0, 0.0, 0.0, 0.0, 0.7, 0.7],  # Cl
        [0.0, 0.0, 0.0, 0.0, 0.5, 0.9],  # Br
    ]
)
# A large part common to all elements, since where the neighbours are matters more than what they are.
_COMMON = 1.2 * np.outer([0.6] + [1.0] * 9, [0.6] + [1.0] * 5)

LIKENESS = _KINDS + _COMMON / 3
NETWORK_RADIAL = RadialBasis(n=14, first=0.65, last=3.6, cutoff=5.5, decay=2.0, width=0.8)

DESCRIPTOR = EnvironmentDescriptor(
    np.array(ELEMENTS),
    _KINDS + _COMMON,
    radial=RadialBasis(n=12, first=0.7, last=3.2, cutoff=5.0, decay=1.5),
    angular=RadialBasis(n=4, first=0.8, last=2.0, cutoff=4.0, decay=2.0, width=0.8),
    max_degree=3,
)
# Two good levels of theory differ mostly in their bond lengths.
BOND_PAIRS = PairTerm(np.array(ELEMENTS), RadialBasis(n=6, first=0.7, last=1.6, cutoff=3.0, decay=2.0))
