"""Levels of theory, as values."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Level:
    """A restricted, density-fitted SCF with its empirical corrections."""

    functional: str | None  # PySCF's name; None is Hartree–Fock
    basis: str
    d3bj: str | None = None  # the method's name in s-dftd3
    gcp: tuple[str, str] | None = None  # method and basis as s-dftd3 spells them; unknown names give zero
    auxbasis: str = "def2-universal-jkfit"


# "b3lypg" is Gaussian's flavour (VWN-RPA), whatever PySCF is configured to mean by "b3lyp".
B3LYP = Level("b3lypg", "def2-svp", d3bj="b3lyp", gcp=("b3lyp", "svp"))
HF = Level(None, "def2-svp", d3bj="hf", gcp=("hf", "svp"))
WB97M = Level("wb97m-v", "def2-tzvpp", d3bj="wb97m")
