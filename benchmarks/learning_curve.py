"""Errors on validation molecules as the network gets more of the training data, at a fixed, short length."""

import numpy as np

from asecalc.models.network_term import NetworkTerm
from asecalc.workflows.network_fit import NetworkFit, Task
from training.datasets import Datasets
from training.network import GENERAL, HEADS, tasks, untrained_network
from training.stages import FIRST, VALIDATION, within

from .common import GROUPS, group_of, parser_for


def curve(data: Datasets, steps: int) -> None:
    lessons = [lesson for lesson in GENERAL if np.isfinite(lesson.gradient_noise)]
    everything = tasks(lessons, data, FIRST)
    frames = [
        r for r in within(VALIDATION, data.thermal_frames, "xtb") if group_of([r.structure]) in GROUPS[:2]
    ]
    familiar = [record.structure for record in within(FIRST, data.thermal_frames + data.aimnet2)]
    for stride in (64, 16, 4, 1):
        fewer = [Task(task.observations[::stride], task.rate) for task in everything]
        fit = NetworkFit(untrained_network(), HEADS, fewer, {})
        fit.run(steps, rate=4e-3)
        term = NetworkTerm.around(fit.network.in_precision(np.float64), familiar)
        for baseline in ("xtb", "b3lyp", "hf"):
            errors = [
                term.evaluate(r.structure, fit.heads[baseline][None])[1][..., 0]
                + r.gradients[baseline]
                - r.gradients["wb97m"]
                for r in frames
            ]
            print(
                f"1/{stride} of the data, {len(fewer[0].observations)} thermal frames, {baseline}: "
                f"force MAE {1000 * np.abs(np.vstack(errors)).mean():.1f} meV/Å (n = {len(frames)})",
                flush=True,
            )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--steps", type=int, default=1500)
    arguments = parser.parse_args()
    curve(Datasets(arguments.data), arguments.steps)


if __name__ == "__main__":
    main()
