"""Reading text as people save it, and writing files that are whole or absent."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or Windows' Western encoding, with any line endings."""
    from charset_normalizer import from_bytes

    # Chemistry looks like noise to its checks of language, so those are off.
    match = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1e9).best()
    if match is None:
        raise InputError("the file is not text; save it as UTF-8")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write to, which takes the name of `path` only if the block ends well."""
    unfinished = path.with_name(f".{path.name}.part")
    try:
        yield unfinished
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
