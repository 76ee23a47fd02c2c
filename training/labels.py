"""Work on the label queue through `asecalc.label`: `python -m training.labels LEVEL PREFIX N`."""

import argparse
import gzip
import json
from pathlib import Path

import ase.db
import numpy as np

from asecalc import label
from asecalc.baselines.empirical import empirical_terms
from asecalc.files import replacing
from asecalc.outputs.spelling import parse_level
from asecalc.structure import Structure
from asecalc.units import BOHR, HARTREE
from asecalc.workflows.label_store import key_of
from asecalc.workflows.level_calculator import level_of

from .datasets import DEFAULT_DATA, PROJECT, json_lines

LABELS = PROJECT / "data/labels.jsonl.gz"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("level", help="as the queue spells it, such as pbe0/def2-svp")
    parser.add_argument("prefix", help="of the jobs' ids, such as ppe")
    parser.add_argument("n", type=int, help="jobs, smallest first")
    parser.add_argument(
        "--database", type=Path, default=Path("labels.db"), help="keeps what a killed run has done"
    )
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    arguments = parser.parse_args()
    level, (method, basis) = arguments.level, arguments.level.split("/")
    rows = {row["id"]: row for row in json_lines(LABELS)}
    jobs = [
        (job["id"], Structure(np.array(job["Z"]), np.array(job["R"]), job["charge"]), method in step[2])
        for job in json_lines(arguments.data / "labels/queue.jsonl.gz")
        for step in job["plan"]
        if job["id"].startswith(arguments.prefix) and step[0] == basis and method in step[1]
        if level not in rows.get(job["id"], {}).get("E", {})
    ]
    jobs = sorted(jobs, key=lambda job: job[1].numbers.sum())[: arguments.n]
    atoms, forces = [structure.to_atoms() for _, structure, _ in jobs], any(job[2] for job in jobs)
    label(atoms, level, arguments.database, name=level, forces=forces, report=print)

    done = {
        row.structure_key: row for row in ase.db.connect(arguments.database).select("energy", level=level)
    }
    for name, structure, _ in jobs:
        if found := done.get(key_of(structure)):
            # The files hold bare energies, also for ωB97X-D.
            energy, gradient = empirical_terms(level_of(parse_level(level)), structure)
            row = rows.setdefault(name, {"id": name, "E": {}, "G": {}, "gap": {}})
            row["E"][level] = round((found.energy - energy) / HARTREE, 8)
            if "forces" in found:
                row["G"][level] = ((-found.forces - gradient) * BOHR / HARTREE).round(6).tolist()
    with replacing(LABELS) as unfinished, gzip.open(unfinished, "wt") as file:
        file.writelines(json.dumps(rows[name], separators=(",", ":")) + "\n" for name in sorted(rows))


if __name__ == "__main__":
    main()
