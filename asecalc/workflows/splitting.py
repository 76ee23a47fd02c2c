"""Frames to hold out, such that none has a near copy among those that train."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from ..arrays import Array, IntArray
from ..errors import InputError
from .frames import FrameStore, kinds_of, molecule_of

_SHARE, _FEWEST, _MOST = 0.05, 4, 300  # frames in each part that is held out
_MANY_MOLECULES = 10
_NEAR = 0.005  # Å, root mean square over the sorted distances: about one step of dynamics
_DISTANCES = 300  # that are compared, at most


class Split(NamedTuple):
    training: IntArray
    validation: IntArray
    test: IntArray
    rule: str


def split_frames(frames: FrameStore) -> Split:
    """By molecule if there are many. Otherwise the end of each one's frames, which may be a trajectory's."""
    molecules = np.fromiter((molecule_of(frame.structure) for frame in frames), np.int64)
    kinds, sizes = np.unique(molecules, return_counts=True)
    wanted, parts = int(np.clip(_SHARE * len(frames), _FEWEST, _MOST)), np.zeros(len(frames), np.int8)
    # A few frames with a stretched bond do not make a trajectory a set of many molecules.
    if by_molecule := len(kinds) >= _MANY_MOLECULES and sizes.max() < 0.3 * len(frames):
        before = np.cumsum(sizes) - sizes
        parts[np.isin(molecules, kinds[before < wanted])] = 1
        rest = before >= wanted
        parts[np.isin(molecules, kinds[rest & (before - before[rest][0] < wanted)])] = 2
    else:
        for kind, size in zip(kinds, sizes, strict=True):
            own, n = np.flatnonzero(molecules == kind), round(wanted * size / len(frames))
            parts[own[size - 2 * n : size - n]], parts[own[size - n :]] = 1, 2
    _keep_rare_kinds_in_training(frames, parts)
    if not by_molecule:
        _drop_near_copies(frames, parts)
    training, validation, test = (np.flatnonzero(parts == part) for part in range(3))
    if len(training) < 2 * _FEWEST or min(len(validation), len(test)) < 2:
        raise InputError(
            f"{len(frames)} frames, less their near copies, are too few to train and to test; give 20 or more"
        )
    thinned = (part[:: 1 + len(part) // (2 * _MOST)] for part in (validation, test))
    return Split(
        training, next(thinned), next(thinned), "by molecule" if by_molecule else "by blocks of frames"
    )


def _keep_rare_kinds_in_training(frames: FrameStore, parts: np.ndarray) -> None:
    seen: set[object] = set()
    for index in np.flatnonzero(parts == 0):
        seen |= kinds_of(frames[index].structure)
    parts[[index for index in np.flatnonzero(parts > 0) if not kinds_of(frames[index].structure) <= seen]] = 0


def _drop_near_copies(frames: FrameStore, parts: np.ndarray) -> None:
    """Of two frames that are nearly the same, the one that is less withheld is not used."""
    held: dict[bytes, list[Array]] = defaultdict(list)
    for part in (2, 1, 0):
        stricter = {formula: np.array(shapes) for formula, shapes in held.items()}
        for index in np.flatnonzero(parts == part):
            structure = frames[index].structure
            distances, formula = np.sort(pdist(structure.positions)), np.sort(structure.numbers).tobytes()
            shape = np.r_[0.0, distances[:: 1 + len(distances) // _DISTANCES]]
            if formula in stricter and np.square(stricter[formula] - shape).mean(axis=1).min() < _NEAR**2:
                parts[index] = -1
            elif part:
                held[formula].append(shape)
