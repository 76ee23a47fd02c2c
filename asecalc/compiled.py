"""How inner loops are compiled. The machine code is cached, so only the first run on a machine waits."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    # Sums may be reordered, so that they vectorise; NaNs and infinities keep their meaning.
    options = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy", "nogil": True}
    return cast(Function, numba.njit(cache=True, **options)(function))
