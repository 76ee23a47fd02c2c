"""Connectivity-based hierarchy (CBH) reactions, and descriptors made from them.

>>> from fragments import MolGraph, cbh_reaction
>>> print(cbh_reaction(MolGraph.from_smiles("C1CC1"), rung=2))
C1CC1 + 3 CC -> 3 CCC
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .cbh import Reaction, cbh_coefficients, cbh_reaction
    from .counts import atom_counts, bond_counts, connectivity_counts, rank_counts
    from .errors import FragmentError, UnseenFragmentError
    from .graph import MolGraph
    from .vocabulary import Vocabulary

__all__ = [
    "FragmentError",
    "MolGraph",
    "Reaction",
    "UnseenFragmentError",
    "Vocabulary",
    "atom_counts",
    "bond_counts",
    "cbh_coefficients",
    "cbh_reaction",
    "connectivity_counts",
    "rank_counts",
]


def __getattr__(name: str) -> Any:
    # On demand, so that `fragments.bonding` can be used without loading RDKit and networkx.
    if name in __all__:
        for module_name in ("errors", "vocabulary", "graph", "cbh", "counts"):
            module = import_module(f".{module_name}", __name__)
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
