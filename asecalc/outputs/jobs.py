"""The text of a file's last jobs, read in bounded memory, and what cclib and a pattern find in it."""

from __future__ import annotations

import io
import logging
import re
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array
from .run import Run
from .spelling import Theory

_WINDOW = 3_000_000  # characters; the normal modes of 150 atoms take two million
_LONGEST_JOB = 6 * _WINDOW
NUMBER = r"(-?\d+\.\d+(?:[DE][-+]?\d+)?)"
TRUNCATED = "the output ends before the job does; wait for it, or run it again"
NO_SCF = "the SCF did not converge; run it again with more cycles or another guess"
NO_MINIMUM = "the optimisation did not converge; restart it from the last geometry"


@dataclass(frozen=True)
class Program:
    """The strings are lines, or parts of lines, of its output."""

    name: str  # and that of cclib's parser
    banner: str
    read: Callable[[Job], Run]
    finished: str
    geometry: str
    frequencies: str
    energies: tuple[str, ...]
    new_job: str  # a regular expression


@dataclass(frozen=True, eq=False)
class Job:
    text: str
    program: Program
    header: str  # the start of the file

    def last(self, pattern: str, flags: int = 0) -> re.Match[str] | None:
        found = list(re.finditer(pattern, self.text, flags))
        return found[-1] if found else None

    def word(self, pattern: str) -> str | None:
        """The first group of the last match."""
        return (match := self.last(pattern)) and match[1]

    def number(self, pattern: str) -> float | None:
        return _float(self.word(pattern))

    def latest(self, patterns: dict[str, str]) -> tuple[str, float | None]:
        """Of patterns that each have a name and match a number, the one that matches furthest down."""
        matches = [(m.end(), name, m[1]) for pattern, name in patterns.items() if (m := self.last(pattern))]
        _, name, number = max(matches, default=(0, "", None))
        return name, _float(number)

    def failure(self, causes: dict[str, str]) -> str | None:
        """The cause for the first of these patterns that matches; it may quote the pattern's groups."""
        for pattern, cause in causes.items():
            if match := self.last(pattern):
                return match.expand(cause)
        landmarks = (self.program.geometry, *self.program.energies)
        finished = self.text.rfind(self.program.finished) > max(map(self.text.rfind, landmarks))
        return None if finished else TRUNCATED

    def run(self, theory: Theory, **found: Any) -> Run:
        """What cclib read, and what else was found."""
        data, run = self.parsed, Run(self.program.name, theory)
        numbers, frames = getattr(data, "atomnos", None), getattr(data, "atomcoords", [])
        if numbers is not None and len(frames) and len(frames[-1]) == len(numbers):
            run = replace(run, numbers=np.array(numbers), positions=np.array(frames[-1], float))
        run = replace(run, charge=getattr(data, "charge", 0), multiplicity=getattr(data, "mult", 1))
        return replace(run, frequencies_cm1=self._frequencies(run), **found)

    @cached_property
    def parsed(self) -> Any:
        """cclib's parser, with its attributes. It sees the job's first and last geometries only."""
        from cclib import parser

        steps = [match.start() for match in re.finditer(re.escape(self.program.geometry), self.text)]
        text = self.text
        if len(steps) > 4 and not steps[2] < text.rfind(self.program.frequencies) < steps[-2]:
            text = text[: text.rfind("\n", 0, steps[2])] + text[text.rfind("\n", 0, steps[-2]) :]
        return _parsed_by(getattr(parser, self.program.name.replace("-", "")), text)

    def _frequencies(self, run: Run) -> Array | None:
        values = np.array(getattr(self.parsed, "vibfreqs", ()), float)
        if run.numbers is None or not len(values) or not np.isfinite(values).all():
            return None
        # Some programs list the rigid motions too.
        return values[np.abs(values) > 1e-2] if len(values) == 3 * len(run.numbers) else values


def _float(word: str | None) -> float | None:
    return None if word is None else float(word.replace("D", "E"))


def _parsed_by(parser_class: Any, text: str) -> Any:
    """One block that cclib cannot read, such as a number that overflowed, would end its whole `parse`."""
    parser = parser_class(io.StringIO(text), loglevel=logging.CRITICAL)
    parser.progress, parser.fupdate, parser.cupdate = None, 0, 0
    parser.updateprogress = lambda *args: None
    parser.before_parsing()
    with warnings.catch_warnings(action="ignore"):
        for line in parser.inputfile:
            try:  # noqa: SIM105 (this loop is the hot one)
                parser.extract(parser.inputfile, line)
            except Exception:
                pass
        with suppress(Exception):
            parser.after_parsing()
    if not len(getattr(parser, "atomcoords", ())):
        parser.atomcoords = getattr(parser, "inputcoords", ())
    return parser


def last_jobs(chunks: Iterable[str], program: Program, header: str) -> tuple[Job, Job | None]:
    """The last job, and the last one before it that has frequencies. Each chunk ends with a whole line."""
    text, with_frequencies = "", None
    for chunk in chunks:
        first, *others = re.split(f"(?={program.new_job})", chunk)
        text += first
        for following in others:
            with_frequencies, text = text if program.frequencies in text else with_frequencies, following
        if len(text) > _LONGEST_JOB:
            text = _shortened(text, (program.geometry, program.frequencies, *program.energies))
    return Job(text, program, header), Job(with_frequencies, program, header) if with_frequencies else None


def _shortened(text: str, landmarks: Iterable[str]) -> str:
    """The start, the end, and what surrounds the last of each landmark."""
    places = sorted({0, len(text) - _WINDOW, *(max(text.rfind(landmark), 0) for landmark in landmarks)})
    kept, done = [], 0
    for place in places:
        start = max(done, text.rfind("\n", 0, max(place - _WINDOW // 30, 0)) + 1)
        done = max(done, text.find("\n", place + _WINDOW) + 1 or len(text))
        kept.append(text[start:done])
    return "".join(kept)
