"""What a correction has to learn: each frame's labels less its baseline."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from ..baselines import create_baseline
from ..errors import CalculatorError, InputError
from ..structure import Structure
from .batch import Journal, run_all
from .frames import Frame, FrameStore
from .label_store import digest, key_of
from .minima import Report

_AT_ONCE = 512  # frames


def baseline_differences(
    frames: FrameStore, given: FrameStore, baseline: str, output: Path, jobs: int | None, report: Report
) -> Iterator[Frame]:
    """SCFs take hours, so a journal keeps them for another run."""
    journal = Journal(output.with_name(f".{output.name}.journal")) if baseline in ("b3lyp", "hf") else None
    for first in range(0, len(frames), _AT_ONCE):
        some = [given[index] for index in range(first, min(first + _AT_ONCE, len(frames)))]
        keys = [
            digest(key_of(frame.structure), baseline) if journal else str(i) for i, frame in enumerate(some)
        ]
        known = journal.results if journal else {}
        missing = [i for i, frame in enumerate(some) if frame.gradient is None and keys[i] not in known]
        for place, found in run_all(partial(_baseline, baseline), [some[i].structure for i in missing], jobs):
            if isinstance(found, str):
                raise InputError(f"frame {first + missing[place] + 1}: {found}")
            known[keys[missing[place]]] = found
            if journal:
                journal.add(keys[missing[place]], found)
            report(f"{baseline} for frame {first + missing[place] + 1} of {len(frames)}")
        for i, own in enumerate(some):
            frame, (energy, gradient) = frames[first + i], known[keys[i]] if own.gradient is None else own[1:]
            yield Frame(
                frame.structure,
                frame.energy - energy,
                None if frame.gradient is None else frame.gradient - np.array(gradient),
            )


def _baseline(name: str, structure: Structure) -> tuple[float, list[list[float]]] | str:
    try:
        solution = create_baseline(name).solve(structure)
    except CalculatorError as error:
        return str(error)
    return solution.energy, solution.gradient().tolist()
