"""Errors of many molecules, summed up by element, size and class, and drawn against the truth."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rdkit import Chem

from asecalc.learn.calibration import Z95

SIZES = ((1, 4), (5, 7), (8, 9), (10, 150))  # heavy atoms
_HETEROCYCLE, _CONJUGATED = map(Chem.MolFromSmarts, ("[R;!#6]", "[$(*=,#,:*)]-,:[$(*=,#,:*)]"))


class Score(NamedTuple):
    """In kcal/mol."""

    smiles: str
    truth: float
    error: float
    std: float


def groups_of(smiles: str) -> Iterator[tuple[int, str]]:
    """With the place of each in a table. The classes overlap."""
    mol = Chem.MolFromSmiles(smiles, sanitize=False)
    Chem.SanitizeMol(mol, catchErrors=True)
    elements = {atom.GetAtomicNum(): atom.GetSymbol() for atom in mol.GetAtoms() if atom.GetAtomicNum() > 1}
    yield from ((number, f"with {symbol}") for number, symbol in elements.items())
    yield from ((100 + a, f"{a} to {b} heavy atoms") for a, b in SIZES if a <= mol.GetNumHeavyAtoms() <= b)
    classes = {
        "acyclic": not mol.GetRingInfo().NumRings(),
        "alicyclic": any(atom.IsInRing() and not atom.GetIsAromatic() for atom in mol.GetAtoms()),
        "conjugated": mol.HasSubstructMatch(_CONJUGATED),
        "heterocyclic": mol.HasSubstructMatch(_HETEROCYCLE),
        "hydrocarbon": elements.keys() == {6},
    }
    yield from ((200, name) for name, belongs in classes.items() if belongs)


def summary(scores: Sequence[Score]) -> str:
    error, std = np.transpose([(score.error, score.std) for score in scores])
    return (
        f"n = {len(scores)}, MAE {np.abs(error).mean():.3f}, median {np.median(np.abs(error)):.3f}, "
        f"mean signed {error.mean():+.3f}, 95% under {np.quantile(np.abs(error), 0.95):.2f}, "
        f"{np.mean(np.abs(error) < Z95 * std):.0%} inside the 95% interval, median σ {np.median(std):.2f}"
    )


def report(title: str, scores: Sequence[Score], plot: Path | None = None) -> None:
    print(f"{title}: {summary(scores)}")
    groups: dict[tuple[int, str], list[Score]] = {}
    for score in scores:
        for group in groups_of(score.smiles):
            groups.setdefault(group, []).append(score)
    for (_, name), members in sorted(groups.items()):
        print(f"  {name}: {summary(members)}")
    for score in sorted(scores, key=lambda score: -abs(score.error))[:5]:
        print(f"  worst: {score.error:+.2f} ± {score.std:.2f}  {score.smiles}", flush=True)
    if plot:
        parity_plot(title, scores, plot)


def parity_plot(title: str, scores: Sequence[Score], path: Path) -> None:
    """With the errors beside it, since at the scale of the values they cannot be seen."""
    from matplotlib.figure import Figure

    truth, error, std = np.transpose([score[1:] for score in scores])
    figure = Figure((8, 3.4), layout="constrained")
    parity, errors = figure.subplots(1, 2)
    parity.axline((0, 0), slope=1, color="grey", linewidth=0.5)
    parity.plot(truth, truth + error, ".", markersize=3)
    parity.set(xlabel="reference, kcal/mol", ylabel="asecalc, kcal/mol")
    errors.loglog(std, np.maximum(np.abs(error), 1e-3), ".", markersize=3)
    errors.loglog(np.sort(std), Z95 * np.sort(std), color="grey", linewidth=0.8, label="95% interval")
    errors.set(xlabel="stated σ, kcal/mol", ylabel="|error|, kcal/mol")
    errors.legend(loc="lower right")
    figure.suptitle(f"{title} (n = {len(scores)})")
    figure.savefig(path, dpi=80)
