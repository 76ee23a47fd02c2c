"""The dispersion term of ωB97X-D (Chai and Head-Gordon, PCCP 10, 6615, 2008), which PySCF lacks."""

import numpy as np
from ase import units

from ..arrays import Array
from ..structure import Structure, require_elements

# By atomic number: C6 in J nm⁶/mol and the radius in Å (Grimme, J. Comput. Chem. 27, 1787, 2006).
_ATOMS = {
    1: (0.14, 1.001),
    6: (1.75, 1.452),
    7: (1.23, 1.397),
    8: (0.70, 1.342),
    9: (0.75, 1.287),
    14: (9.23, 1.716),
    15: (7.84, 1.705),
    16: (5.57, 1.683),
    17: (5.07, 1.639),
    35: (12.47, 1.749),
}
_DAMPING = 6.0


def damped_d2(structure: Structure) -> tuple[float, Array]:
    """E = −Σ C6 / r⁶ / (1 + 6 (R / r)¹²) over pairs, in eV, and its gradient."""
    require_elements(structure.numbers.tolist(), _ATOMS)
    c6, radii = np.transpose([_ATOMS[number] for number in structure.numbers])
    vectors = structure.positions[:, None] - structure.positions
    squares = np.vecdot(vectors, vectors) + np.diag(np.full(len(structure), np.inf))
    near = _DAMPING * (np.add.outer(radii, radii) ** 2 / squares) ** 6
    pairs = -np.sqrt(np.outer(c6, c6)) * (units.J * units.nm**6 / units.mol) / squares**3 / (1 + near)
    slopes = pairs * (12 * near / (1 + near) - 6) / squares
    return float(pairs.sum() / 2), np.einsum("ij,ijx->ix", slopes, vectors)
