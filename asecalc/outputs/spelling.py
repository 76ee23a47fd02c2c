"""One name for a level of theory, however a program or a person spells it."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from ..errors import InputError

# The usual spelling, then others; all are compared without case or punctuation.
_METHODS = (
    "HF rhf uhf rohf scf hartreefock",
    "B3LYP b3lypg b3lypgaussian b3lyp3 b3lypvwn3 b3lypvwnrpa becke3lyp",
    "B3LYP(VWN5) b3lyp5 b3lypv5 b3lyptm",
    "PBE0 pbe1pbe pbeh",
    "PBE pbepbe",
    "TPSS tpsstpss",
    "M06-2X",
    "CAM-B3LYP",
    "r2SCAN",
    "ωB97M-V wb97mvv10",
    "ωB97M",
    "ωB97X-V",
    # These differ from ωB97X and B97 in more than their dispersion, so they are not split into two parts.
    "ωB97X-D3",
    "ωB97X-D3(BJ)",
    "ωB97X-D4",
    "B97-D",
    "B97-D3",
    "ωB97X-D wb97xd2",
)
_DISPERSIONS = ("D3(BJ) gd3bj", "D3 gd3 d3zero d30 gd3zero", "D2 gd2 d", "D4", "D3M(BJ)", "D3M d3mzero", "NL")
_BASES = (
    "def2-SVP",
    "def2-TZVP",
    "def2-TZVPP",
    "def2-TZVPD",
    "def2-QZVP",
    "def2-mTZVPP",
    "STO-3G",
    "cc-pVDZ",
    "cc-pVTZ",
)
_POPLE = re.compile(r"(\d-\d+\+*)g(?:\(([\w,']+)\))?")
_SHAPE = re.compile(r"[ ,]*\(?\b([56]d)\b\)?$", re.IGNORECASE)
_COMPOSITE_BASES = {"r2scan3c": ("r2SCAN", "def2-mTZVPP")}


def squeezed(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", re.sub("ω|^omega", "w", name.lower()))


def _by_spelling(groups: tuple[str, ...]) -> dict[str, str]:
    return {squeezed(name): group.split()[0] for group in groups for name in group.split()}


_METHOD_OF, _DISPERSION_OF, _BASIS_OF = map(_by_spelling, (_METHODS, _DISPERSIONS, _BASES))


@dataclass(frozen=True)
class Theory:
    method: str
    basis: str = ""
    dispersion: str | None = None  # beyond what the method has of itself; "3c" includes gCP
    shape: str | None = None  # "5D" or "6D", where the name of the level says so

    def __str__(self) -> str:
        method = f"{self.method}-{self.dispersion}" if self.dispersion else self.method
        if not self.basis or (self.method, self.basis) == _COMPOSITE_BASES.get(squeezed(method)):
            return method
        return f"{method}/{self.basis} {self.shape or ''}".rstrip()

    @property
    def bare(self) -> str:
        """The same for levels that differ only in their empirical terms or the shape of their d functions."""
        return f"{self.method}/{self.basis}".lower().replace("ω", "w").replace("(vwn5)", "5")

    @property
    def is_cartesian(self) -> bool:
        """Unless the name says otherwise, as in Gaussian."""
        return self.shape == "6D" if self.shape else bool(re.match(r"6-31\+*G", self.basis))


def theory_of(method: str, basis: str = "", dispersion: str | None = None) -> Theory:
    """A name that is not known stays as it is.

    >>> str(theory_of("pbe1pbe", "6-311+G**", "GD3BJ")), str(theory_of("WB97M-D3BJ", "Def2TZVP"))
    ('PBE0-D3(BJ)/6-311+G(d,p)', 'ωB97M-D3(BJ)/def2-TZVP')
    """
    key, basis = squeezed(method), _basis_of(basis)
    if key in _COMPOSITE_BASES:
        method, own_basis = _COMPOSITE_BASES[key]
        return Theory(method, basis or own_basis, "3c")
    if key not in _METHOD_OF:
        for suffix in _DISPERSION_OF:
            if key.endswith(suffix) and key.removesuffix(suffix) in _METHOD_OF:
                return Theory(_METHOD_OF[key.removesuffix(suffix)], basis, _DISPERSION_OF[suffix])
    named = dispersion and _DISPERSION_OF.get(squeezed(dispersion), dispersion)
    return Theory(_METHOD_OF.get(key, method), basis, None if re.search(r"97.?d|d3|d4", key) else named)


def is_dispersion(keyword: str) -> bool:
    return squeezed(keyword) in _DISPERSION_OF and keyword.lower() != "d"


def parse_level(text: str) -> Theory:
    """`method/basis` as a person writes it. `5D` or `6D` may follow, for spherical or Cartesian d functions.

    >>> parse_level("b3lyp/g D3BJ/6-31G* 5D")
    Theory(method='B3LYP', basis='6-31G(d)', dispersion='D3(BJ)', shape='5D')
    """
    shape = _SHAPE.search(text := text.strip())
    method, slash, basis = (text[: shape.start()] if shape else text).rpartition("/")
    theory = theory_of(method.strip(), basis) if slash else theory_of(basis)
    if not theory.method:
        raise InputError(f"{text!r} is no level of theory; write method/basis, such as B3LYP/6-31G(d)")
    return replace(theory, shape=shape and shape[1].upper())


def _basis_of(name: str) -> str:
    plain = re.sub(r"\s", "", name.lower()).replace("**", "(d,p)").replace("*", "(d)").replace("_", ",")
    if pople := _POPLE.fullmatch(plain):
        return f"{pople[1]}G({pople[2]})" if pople[2] else f"{pople[1]}G"
    return name.strip() if "(" in name else _BASIS_OF.get(squeezed(name), name.strip())
