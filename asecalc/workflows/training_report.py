"""The page and the figure that go with a user's model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..files import replacing
from .frames import Frame

SCORES = {"energy_mae_mev": "energy MAE, meV", "force_mae_mev_per_angstrom": "force MAE, meV/Å"}


def report_paths(model: Path) -> tuple[Path, Path]:
    return model.with_suffix(".report.md"), model.with_suffix(".report.png")


def write_report(model: Path, card: dict[str, Any], truths: Sequence[Frame], errors: Sequence[Frame]) -> Path:
    page, picture = report_paths(model)
    names = [name for name in SCORES if name in card["test"]]

    def row(title: str, n: int, scores: dict[str, float]) -> str:
        return f"| {title} | {n} | " + " | ".join(f"{scores.get(name, np.nan):.2f}" for name in names) + " |"

    lines = [
        f"# Model trained on {card['n_training']} frames",
        "",
        f"The frames were split {card['split']}. The {card['n_test']} test frames entered neither",
        "the training nor the choice of settings; they set the size of the error bars.",
        f"The network started from `{card['start']}`.",
        f"It took {card['steps']} steps at a rate of {card['rate']:.2g}.",
        "",
        "| run | training frames | " + " | ".join(SCORES[name] for name in names) + " |",
        "|---" * (2 + len(names)) + "|",
        row("**the model, on the test frames**", card["n_training"], card["test"]),
        *(row("a short trial, on the validation frames", point["n"], point) for point in card["curve"]),
        "",
        f"![Parity plots and the learning curve](<{picture.name}>)",
    ]
    with replacing(picture) as unfinished:
        _figure(card, names[-1], truths, errors).savefig(unfinished, format="png", dpi=100)
    with replacing(page) as unfinished:
        unfinished.write_text("\n".join([*lines, ""]), encoding="utf-8")
    return page


def _figure(card: dict[str, Any], score: str, truths: Sequence[Frame], errors: Sequence[Frame]) -> Any:
    from matplotlib.figure import Figure

    pairs = list(zip(truths, errors, strict=True))
    energies = np.reshape([(t.energy, e.energy) for t, e in pairs if np.isfinite(t.energy)], (-1, 2)).T
    forces = [
        np.c_[-t.gradient.ravel(), -e.gradient.ravel()]
        for t, e in pairs
        if t.gradient is not None and e.gradient is not None
    ]
    figure = Figure((11, 3.6), layout="constrained")
    *parities, curve = figure.subplots(1, 3)
    shown = {"energy above the lowest, eV": energies - [[energies[0].min(initial=np.inf)], [0]]}
    shown["force, eV/Å"] = np.vstack([np.empty((0, 2)), *forces]).T
    for axes, (title, (truth, error)) in zip(parities, shown.items(), strict=True):
        axes.axline((0, 0), slope=1, color="grey", linewidth=0.5)
        axes.plot(truth, truth + error, ".", markersize=3)
        axes.set(title=title, xlabel="label", ylabel="model", visible=bool(len(truth)))
    curve.loglog(
        *zip(*((p["n"], p.get(score, np.nan)) for p in card["curve"]), strict=True),
        "o-",
        label="short trials",
    )
    curve.loglog(card["n_training"], card["test"][score], "*", markersize=12, label="the model")
    curve.set(title=SCORES[score], xlabel="training frames")
    curve.tick_params("x", which="minor", labelbottom=False)
    curve.legend()
    return figure
