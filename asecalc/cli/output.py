"""Results as a table, and progress on stderr."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

Row = dict[str, Any]
_SECONDS_BETWEEN_LINES = 1.0


@dataclass(frozen=True)
class Column:
    title: str
    text: Callable[[Row], str]
    numeric: bool = False
    despite_error: bool = False  # shown for a row that failed too; such columns come first


class UsageError(Exception):
    """The options cannot be carried out, whatever the molecules."""


def number(title: str, key: str, digits: int = 2) -> Column:
    return Column(title, lambda row: "" if row.get(key) is None else f"{row[key]:.{digits}f}", numeric=True)


def table(rows: Sequence[Row], columns: Sequence[Column]) -> str:
    """A row that failed shows its first column and its error. Empty columns go; nothing is wrapped or cut."""

    def shown(column: Column, row: Row) -> bool:
        return column is columns[0] or column.despite_error or "error" not in row

    columns = [c for c in columns if c is columns[0] or any(c.text(row) for row in rows if shown(c, row))]
    cells = [[column.text(row) for column in columns if shown(column, row)] for row in rows]
    cells.insert(0, [column.title for column in columns])
    widths = [max(len(line[index]) for line in cells if index < len(line)) for index in range(len(columns))]
    lines = []
    for row, line in zip([{}, *rows], cells, strict=True):
        padded = [
            text.rjust(width) if column.numeric else text.ljust(width)
            for text, width, column in zip(line, widths, columns, strict=False)
        ]
        lines.append("  ".join(padded + ([f"error: {row['error']}"] if "error" in row else [])).rstrip())
    return "\n".join(lines)


@contextmanager
def progress(total: int) -> Iterator[Callable[[int, str], None]]:
    """A live bar on a terminal, and at most a line a second in a log. Takes (molecules done, stage)."""
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        SpinnerColumn,
        TextColumn,
        TimeElapsedColumn,
    )

    if not sys.stderr.isatty():
        yield _log_lines(total)
        return
    columns = SpinnerColumn(), BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn()
    label = TextColumn("{task.description}", markup=False)  # a SMILES has brackets
    with Progress(
        *columns, label, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda done, stage: bar.update(task, completed=done, description=stage)


def _log_lines(total: int) -> Callable[[int, str], None]:
    last = time.monotonic()

    def show(done: int, stage: str) -> None:
        nonlocal last
        if time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            print(f"[{done + 1}/{total}] {stage}", file=sys.stderr, flush=True)

    return show
