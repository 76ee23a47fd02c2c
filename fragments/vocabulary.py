"""Fragment counts as sparse arrays with fixed columns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
from scipy.sparse import csr_array

from .errors import UnseenFragmentError

Counts = Mapping[str, float]


class Vocabulary:
    """Gives each fragment a column.

    >>> vocabulary = Vocabulary.fit([{"CC": -1, "CCC": 2}, {"CCO": 1}])
    >>> vocabulary.fragments
    ('CC', 'CCC', 'CCO')
    >>> vocabulary.transform([{"CCO": 3}]).toarray()
    array([[0., 0., 3.]])
    >>> vocabulary.transform_with_unseen([{"CCO": 3, "CCN": 1}])[1]
    [{'CCN': 1}]
    """

    def __init__(self, fragments: Iterable[str]) -> None:
        self.fragments = tuple(fragments)
        self.columns = {fragment: column for column, fragment in enumerate(self.fragments)}

    @classmethod
    def fit(cls, molecules: Iterable[Counts]) -> Vocabulary:
        """Every fragment that occurs, in sorted order."""
        return cls(sorted({fragment for counts in molecules for fragment in counts}))

    def __len__(self) -> int:
        return len(self.fragments)

    def transform(self, molecules: Iterable[Counts]) -> csr_array:
        """One row a molecule; raises `UnseenFragmentError` rather than drop a fragment."""
        array, unseen = self.transform_with_unseen(molecules)
        if any(unseen):
            raise UnseenFragmentError(set().union(*unseen))
        return array

    def transform_with_unseen(self, molecules: Iterable[Counts]) -> tuple[csr_array, list[dict[str, float]]]:
        """One row a molecule, and for each molecule the counts that have no column."""
        values: list[float] = []
        columns: list[int] = []
        row_starts, unseen = [0], []
        for counts in molecules:
            known = [fragment for fragment in counts if fragment in self.columns]
            values += [counts[fragment] for fragment in known]
            columns += [self.columns[fragment] for fragment in known]
            row_starts.append(len(values))
            unseen.append({fragment: n for fragment, n in counts.items() if fragment not in self.columns})
        shape = (len(unseen), len(self))
        return csr_array((values, columns, row_starts), shape=shape, dtype=np.float64), unseen
