"""Inputs for a single point of a neutral, closed-shell molecule, in other programs' formats."""

from ase import Atoms

# The suffix, and the text.
FORMATS = {
    "gaussian": (".gjf", "#p {level} {keywords}\n\n{title}\n\n0 1\n{atoms}\n\n"),
    "orca": (".inp", "# {title}\n! {method} {basis} {keywords}\n* xyz 0 1\n{atoms}\n*\n"),
    "qchem": (
        ".in",
        "$comment\n{title}\n$end\n\n$molecule\n0 1\n{atoms}\n$end\n\n"
        "$rem\nmethod {method}\nbasis {basis}\n{lines}\n$end\n",
    ),
    "psi4": (
        ".in",
        "# {title}\nmolecule {{\n0 1\n{atoms}\n}}\nset basis {basis}\n{lines}\nenergy('{method}')\n",
    ),
    "nwchem": (
        ".nw",
        "# {title}\ngeometry\n{atoms}\nend\nbasis spherical\n* library {basis}\nend\n"
        "dft\nxc {method}\n{lines}\nend\ntask dft energy\n",
    ),
}


def input_text(program: str, level: str, keywords: str, title: str, atoms: Atoms) -> str:
    """Where a program wants one keyword a line, semicolons separate them."""
    method, _, basis = level.rpartition("/") if "/" in level else (level, "", "")
    rows = (f"{atom.symbol:2} {atom.x:12.6f} {atom.y:12.6f} {atom.z:12.6f}" for atom in atoms)
    lines = "\n".join(part.strip() for part in keywords.split(";"))
    fields = {"level": level, "method": method, "basis": basis, "keywords": keywords, "lines": lines}
    return FORMATS[program][1].format(title=title, atoms="\n".join(rows), **fields)
