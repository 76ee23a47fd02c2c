"""Where a correction comes from: the learned one atom by atom, and the classical one from its fragments."""

from dataclasses import dataclass

import numpy as np
from rdkit import Chem

from fragments.cbh import cbh_coefficients
from fragments.cutting import Cutter
from fragments.graph import MolGraph

from ..baselines import LEVEL_NAMES
from ..descriptors.atom_classes import bonded_to
from ..descriptors.graph_counts import graph_of, heavy_atoms
from ..errors import InputError
from ..models.fragment_model import FragmentModel
from ..models.ladder import Ladder
from ..models.storage import shipped_model
from ..structure import Structure
from ..thermo.elements import elements_enthalpy
from ..units import KCALMOL
from .formation import Formation


@dataclass(frozen=True)
class Share:
    atom: int  # among the heavy atoms, from 1, as in the picture
    element: str
    fragment: str  # CBH-2's, around this atom
    kcalmol: float


@dataclass(frozen=True)
class Explanation:
    """The shares add up to the correction, less a constant for each element; with no baseline, to ΔHf."""

    shares: list[Share]
    mol: Chem.Mol

    def svg(self) -> str:
        """The molecule, red where the correction raises the energy and blue where it lowers it."""
        from rdkit.Chem.Draw import rdMolDraw2D

        mol, colours = Chem.Mol(self.mol), {}
        mol.RemoveAllConformers()
        largest = max(0.5, *(abs(share.kcalmol) for share in self.shares))
        for index, share in enumerate(self.shares):
            mol.GetAtomWithIdx(index).SetProp("atomNote", f"{share.atom}: {share.kcalmol:+.2f}")
            pale = 1 - 0.6 * abs(share.kcalmol) / largest
            colours[index] = (1.0, pale, pale) if share.kcalmol > 0 else (pale, pale, 1.0)
        drawing = rdMolDraw2D.MolDraw2DSVG(-1, -1)
        drawing.drawOptions().scalingFactor, drawing.drawOptions().annotationFontScale = 60, 0.6
        drawing.drawOptions().useBWAtomPalette()
        rdMolDraw2D.PrepareAndDrawMolecule(
            drawing, mol, "kcal/mol", list(colours), highlightBonds=[], highlightAtomColors=colours
        )
        drawing.FinishDrawing()
        return str(drawing.GetDrawingText())


def explain(formation: Formation) -> Explanation:
    """Each heavy atom's share includes its hydrogens and half of its bonds."""
    if formation.atoms is None:
        graph = MolGraph.from_smiles(formation.smiles)
        values = shipped_model("graph", FragmentModel).shares(graph)
    else:
        minimum = Structure.from_atoms(formation.atoms)
        graph, heavy, around = graph_of(minimum), heavy_atoms(minimum), bonded_to(minimum)
        by_atom = shipped_model("ladder", Ladder).to_g4[_level_of(formation)].shares(minimum)
        owners = [atom if atom in heavy else around[atom][0] for atom in range(len(minimum))]
        values = np.bincount(np.minimum(np.searchsorted(heavy, owners), len(graph.graph) - 1), by_atom)
    if formation.target == "experiment":
        values = values + shipped_model("experiment", FragmentModel).shares(graph)
    cutter = Cutter(graph)
    shares = [
        Share(atom + 1, element, cutter.around_atom(atom, 1), float(values[atom]) / KCALMOL)
        for atom, element in graph.graph.nodes(data="element")
    ]
    return Explanation(shares, graph.standard_mol)


def classical_cbh(formation: Formation, rung: int) -> float:
    """ΔHf(298.15 K) in kcal/mol from the ΔCBH-1 or ΔCBH-2 correction (Collins and Raghavachari, equation 4).

    It stands for G4, and raises `InputError` if the table of reference fragments lacks one.
    """
    if rung not in (1, 2):
        raise InputError(f"the reference fragments are for rungs 1 and 2, not {rung}")
    if formation.atoms is None or formation.baseline_energy_ev is None:
        raise InputError("a ΔCBH correction needs a baseline to correct")
    ladder, minimum = shipped_model("ladder", Ladder), Structure.from_atoms(formation.atoms)
    table, coefficients = (
        ladder.reference_fragments[_level_of(formation)],
        cbh_coefficients(graph_of(minimum), rung),
    )
    if missing := sorted(coefficients.keys() - table.keys()):
        raise InputError(f"the table of reference fragments lacks {', '.join(missing)}")
    electronic = formation.baseline_energy_ev + sum(n * table[name] for name, n in coefficients.items())
    nuclear = ladder.nuclear_motion.energy(minimum)
    return (electronic + nuclear - elements_enthalpy(minimum.numbers)) / KCALMOL


def _level_of(formation: Formation) -> str:
    if formation.baseline not in LEVEL_NAMES:
        raise InputError(f"this is for the baselines {', '.join(LEVEL_NAMES)}, not for {formation.baseline}")
    return LEVEL_NAMES[formation.baseline]
