"""The papers' seven transfer schemes, as settings of a classifier."""

from __future__ import annotations

from sklearn.base import clone

from ..cube import NoCube
from .classifier import NeuCubeClassifier

SCHEMES = ("Baseline", "ImSNN", "TrSNN", "TrSNN-CP", "TrSNN-CP-NG", "TrSNN-OP", "TrSNN-OP-NG")
CUBE_PRUNING = {"task": 0.995, "person": 0.7}
SIMILARITY = {"task": 2.0, "person": 2.5}
OUTPUT_PRUNING = 0.533


def with_scheme(model: NeuCubeClassifier, scheme: str, across: str = "task") -> NeuCubeClassifier:
    """An unfitted copy of ``model``, classic or default, set up as one of `SCHEMES`.

    Give Baseline all data in one ``fit``, and the others one stage at a time in ``partial_fit``.
    TrSNN takes any of -CP, -OP and -NG, such as "TrSNN-CP-OP-NG". ``across``, "task" or "person",
    picks the papers' values for cube pruning and aggregation.
    """
    name, *steps = scheme.upper().split("-")
    if not (name == "TRSNN" and set(steps) <= {"CP", "OP", "NG"}) and (
        steps or name not in ("BASELINE", "IMSNN")
    ):
        raise ValueError(f"scheme must be one of {', '.join(SCHEMES)}, not {scheme!r}.")
    if across not in CUBE_PRUNING:
        raise ValueError(f"across must be 'task' or 'person', not {across!r}.")
    model = clone(model)
    cube, readout = model.part("cube"), model.part("readout")
    own = readout.aggregation(SIMILARITY[across] * ("NG" in steps))
    own["prune"] = OUTPUT_PRUNING * ("OP" in steps)
    model.set_params(**{f"readout__{key}": value for key, value in own.items()})
    if name == "IMSNN":
        return model.set_params(cube=NoCube(cube.space))
    if not cube.resolved_wiring().has_neurons:
        raise ValueError(f"{scheme} needs a model with a cube.")
    # A schedule that keeps only part of a change must replay, or the readout would learn from
    # responses that it never meets again.
    replay = name == "BASELINE" or cube.part("schedule").stage_weight is not None
    return model.set_params(cube__prune=CUBE_PRUNING[across] * ("CP" in steps), cube__replay=replay)
