"""Levels of theory, as values."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Level:
    """A density-fitted SCF with its empirical corrections, or a correlated method."""

    functional: str | None  # PySCF's name; None is Hartree–Fock
    basis: str
    d3bj: str | None = None  # the method's name in s-dftd3
    gcp: tuple[str, str] | None = None  # method and basis as s-dftd3 spells them; unknown names give zero
    auxbasis: str = "def2-universal-jkfit"
    d2: bool = False  # the dispersion term of ωB97X-D
    d3zero: str | None = None  # as `d3bj`, with zero damping
    vv10: bool = False  # for a functional that was fitted with it
    cartesian: bool = False
    correlation: str | None = None  # mp2, ccsd or ccsd(t), on exact integrals and with a frozen core


# A method's name here: its functional in PySCF, and its name in s-dftd3 if it lacks dispersion of its own.
# "b3lypg" is Gaussian's flavour (VWN-RPA), whatever PySCF is configured to mean by "b3lyp".
_METHODS = {
    "hf": (None, "hf"),
    "b3lyp": ("b3lypg", "b3lyp"),
    "b3lyp5": ("b3lyp5", "b3lyp"),
    "pbe0": ("pbe0", "pbe0"),
    "r2scan": ("r2scan", "r2scan"),
    "wb97m": ("wb97m-v", "wb97m"),
    "wb97x-d": ("hyb_gga_xc_wb97x_d", None),
}
_COUNTERPOISE = {"def2-svp": "svp", "6-31g(d)": "631gd"}


def level_named(name: str) -> Level:
    """`method/basis`, with the empirical terms that the models add to its bare energy.

    >>> level_named("b3lyp5/def2-svp").gcp
    ('b3lyp', 'svp')
    """
    method, _, basis = name.partition("/")
    functional, d3bj = _METHODS.get(method, (method, None))
    small = _COUNTERPOISE.get(basis)
    gcp = (d3bj, small) if d3bj in ("hf", "b3lyp") and small else None
    return Level(functional, basis, d3bj, gcp, d2=method == "wb97x-d")


B3LYP = level_named("b3lyp/def2-svp")
HF = level_named("hf/def2-svp")
WB97M = level_named("wb97m/def2-tzvpp")
G4_GEOMETRY_LEVEL = "b3lyp/6-31g(2df,p)"  # and QM9's
