"""The `asecalc` command: parsing and printing only."""

import argparse
import sys
from collections.abc import Sequence

from . import fragments, md, relax, thermo
from .output import print_rows


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command; the status is 1 if any input failed."""
    parser = argparse.ArgumentParser(
        prog="asecalc", description="G4-quality energies at the price of cheap DFT."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (thermo, relax, md, fragments):
        subparser = command.add_parser(commands)
        subparser.add_argument("--json", action="store_true", help="print a JSON list, one object a molecule")
        subparser.set_defaults(command=command)
    arguments = parser.parse_args(argv)

    rows = []
    try:
        for row in arguments.command.run(arguments):
            rows.append(row)
    except KeyboardInterrupt:
        print_rows(rows, arguments.command.COLUMNS, arguments.json)
        print("interrupted; only the molecules above were finished", file=sys.stderr)
        return 130
    print_rows(rows, arguments.command.COLUMNS, arguments.json)
    return int(any("error" in row for row in rows))
