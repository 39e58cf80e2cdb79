"""The sections that say what was done: the data, the tests, parameters and versions."""

from __future__ import annotations

import platform
from collections.abc import Iterator
from importlib.metadata import version

import pandas as pd

from .. import __version__
from ..estimators import NeuCube
from ..evaluation import MODEL, Evaluation, TransferStudy
from ..evaluation.controls import DESCRIPTIONS
from ..evaluation.inputs import described
from ..scoring import Design, wording
from ..trials import Trials, list_names
from .blocks import Block, Table, Text

_LIBRARIES = ("Brian2", "NumPy", "SciPy", "scikit-learn", "MNE", "pandas", "Matplotlib")
_MOST_CLASSES = 20


def methods(evaluation: Evaluation) -> Iterator[Block]:
    """Who took part, how the score was tested, and what each control is."""
    design = evaluation.plan.design
    if design.classify:
        folded = len(design.classes) > _MOST_CLASSES
        yield Table.of("The data, by class", _by_class(design, evaluation), folded)
    yield Text(wording.method_text(evaluation.plan, evaluation.results[MODEL]))
    if controls := {name: DESCRIPTIONS[name] for name in evaluation.results if name != MODEL}:
        yield Table.of_pairs("The controls, each fitted afresh in the same folds", controls)


def _by_class(design: Design, evaluation: Evaluation) -> pd.DataFrame:
    tested = evaluation.predictions.loc[evaluation.predictions["condition"] == MODEL, "trial"]
    trials = pd.DataFrame({"class": design.y, "person": design.people, "run": design.recordings})
    trials["tested"] = trials.index.isin(tested)
    return (
        trials.iloc[design.used]
        .groupby("class", as_index=False)
        .agg(
            people=("person", "nunique"),
            runs=("run", "nunique"),
            trials=("run", "size"),
            tested=("tested", "sum"),
        )
    )


def parameters(
    model: NeuCube | None,
    trials: Trials | None,
    evaluation: Evaluation | None,
    study: TransferStudy | None,
) -> Iterator[Block]:
    """The data and the model in brief, and every parameter in tables that fold."""
    facts = {} if trials is None else {"data": trials.summary()}
    if trials is not None and trials.reading:
        given = {k: v for k, v in trials.reading.items() if isinstance(v, str | int | float)}
        facts["read with"] = ", ".join(f"{name} {value}" for name, value in given.items())
    if model is not None:
        window = model.window_
        facts |= {
            "window": f"{window.tmin:g} to {window.tmax:g} s at {window.sfreq:g} Hz",
            "channels": list_names(window.ch_names, 300),
            "cube": f"{type(model.cube_).__name__}, {len(model.cube_.layout_):,} neurons",
        }
    if facts:
        yield Table.of_pairs("Overview", {name: fact for name, fact in facts.items() if fact})
    own = None
    if model is not None and (evaluation is None or model is not evaluation.fitted):
        own = described(model)
        yield Table.of_pairs(f"All parameters of the {type(model).__name__}", own, folded=True)
    if evaluation is not None and evaluation.parameters != own:
        caption = f"All parameters of the {evaluation.model} as it was evaluated"
        yield Table.of_pairs(caption, evaluation.parameters, folded=True)
    if study is not None:
        yield Table.of("The parameters of each scheme and repeat", study.parameters, True, ".4g")
        scheme, models = next(iter(study.snapshots.items()))
        everything = described(models[len(study.tasks)])
        yield Table.of_pairs(f"All parameters of {scheme} in the first repeat", everything, True)


def versions() -> str:
    """Of brainsnn, Python and the libraries."""
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    system = f"{platform.system()} {platform.machine()}"
    return f"brainsnn {__version__}, Python {platform.python_version()}, {libraries}, on {system}."
