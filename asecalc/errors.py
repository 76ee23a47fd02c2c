"""The errors that asecalc raises. They are ASE's own, so scripts that catch those need no change."""

from ase.calculators.calculator import CalculationFailed, CalculatorError, InputError, SCFError

__all__ = ["CalculationFailed", "CalculatorError", "InputError", "SCFError"]
