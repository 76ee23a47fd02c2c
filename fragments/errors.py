"""The errors that this package raises for input it cannot use."""

from collections.abc import Iterable


class FragmentError(ValueError):
    """The input is not a molecule that can be fragmented."""


class UnseenFragmentError(FragmentError):
    """A molecule holds fragments that the vocabulary has no column for."""

    def __init__(self, fragments: Iterable[str]) -> None:
        self.fragments = sorted(fragments)
        super().__init__(self.fragments)

    def __str__(self) -> str:
        return (
            f"fragments not in the vocabulary: {', '.join(self.fragments)}; "
            "refit it, or call transform_with_unseen to get them beside the array"
        )
