"""The papers' study: learn task after task, or person after person, under each scheme."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import f1_score
from sklearn.utils import check_random_state, check_scalar

from ..estimators import SCHEMES, NeuCubeClassifier, with_scheme
from ..scoring import Fold, Plan, Scorer, prediction_table
from ..scoring.scorer import BALANCED
from ..trials import Trials
from .controls import Inapplicable, without_plasticity
from .folds import confusion_table, inputs_for, stacked
from .inputs import gather, seeded
from .parallel import run_jobs
from .search import choose_similarity, grid_search, tunable
from .stages import Stages, check_classifier, learn
from .study import BASELINE, FIXED_CUBE, TransferStudy, summarise


def transfer_study(
    model: NeuCubeClassifier,
    trials: Any,
    y: Any = None,
    *,
    subjects: Any = None,
    across: str = "task",
    order: Sequence[Any] | None = None,
    schemes: Sequence[str] = SCHEMES,
    control: bool = True,
    repeats: int = 5,
    search: bool = True,
    n_jobs: int | None = None,
    random_state: Any = 0,
    progress: bool = True,
) -> TransferStudy:
    """Compare ways to learn in stages, as Tan (2020) and Kasabov et al. (2023) do.

    In each repeat, all schemes start from the same weights and learn the same random half of each
    class of each person. After every stage they are tested on the other half of all learned so far.
    People, runs and blocks that have one class stay whole, and copies of trials are left out.

    Parameters
    ----------
    model : NeuCubeClassifier
        Classic or default. `with_scheme` derives each scheme from it.
    across : {"task", "person"}
        Whether each stage brings a new class (of all people given) or a new person.
    order : list, optional
        The classes or people to learn, in turn. By default all.
    schemes : list of str
        Names that `with_scheme` takes.
    control : bool
        Whether to add "Fixed cube", which is TrSNN with a cube that does not learn.
    repeats : int
        Each has its own split, and its own wiring unless the model has a seed.
    search : bool
        Whether the TrSNN schemes choose drift, mod and pruning by 3-fold accuracy inside the
        training half, and then the distance for aggregation by training accuracy.
    trials, y, subjects, n_jobs, random_state, progress
        As in `evaluate`.
    """
    check_classifier(model)
    check_scalar(repeats, "repeats", Integral, min_val=1, max_val=1000)
    model, trials, design = gather(model, trials, y, subjects=subjects)
    stages = Stages.of(design, across, order)
    names = _names(schemes, model, across, control)
    seeds = check_random_state(random_state).randint(2**31, size=repeats).tolist()
    starts = [seeded(model, seed) for seed in seeds]
    halves = [stages.halves(np.random.default_rng(seed)) for seed in seeds]
    cases = [(name, repeat) for name in names for repeat in range(repeats)]

    # Aggregation is chosen afterwards, so a scheme shares its search with its -NG form.
    searched = {case: (case[0].replace("-NG", ""), case[1]) for case in cases}
    searched = {
        case: key for case, key in searched.items() if search and key[0].startswith("TrSNN")
    }
    keys = list(dict.fromkeys(searched.values()))
    jobs: list[tuple] = [(_variant(starts[r], n, across), stages, halves[r].train) for n, r in keys]
    best = dict(
        zip(keys, run_jobs(grid_search, trials, jobs, n_jobs, progress, "Search"), strict=True)
    )

    jobs = []
    for name, repeat in cases:
        chosen = best[searched[name, repeat]] if (name, repeat) in searched else {}
        variant = _variant(starts[repeat], name, across).set_params(**chosen)
        jobs.append((variant, stages, halves[repeat], name == BASELINE, search, repeat == 0))
    runs = run_jobs(_run_stages, trials, jobs, n_jobs, progress, "Schemes")
    divided = Plan("halves", halves, stages.design).divides_units
    return _collect(dict(zip(cases, runs, strict=True)), stages, divided)


def _names(
    schemes: Sequence[str], model: NeuCubeClassifier, across: str, control: bool
) -> list[str]:
    spelling = {name.upper(): name for name in (*SCHEMES, FIXED_CUBE)}
    names = []
    for scheme in [schemes] if isinstance(schemes, str) else schemes:
        name = spelling.get(scheme.upper(), scheme.upper().replace("TRSNN", "TrSNN"))
        _variant(model, name if name in spelling.values() else scheme, across)
        names.append(name)
    if not names:
        raise ValueError(f"schemes is empty. Choose from {', '.join(SCHEMES)}.")
    try:
        without_plasticity(model)
    except Inapplicable:
        control = False
    return list(dict.fromkeys(names + [FIXED_CUBE] * control))


def _variant(model: NeuCubeClassifier, name: str, across: str) -> NeuCubeClassifier:
    if name == FIXED_CUBE:
        return without_plasticity(with_scheme(model, "TrSNN", across))
    return with_scheme(model, name, across)


@dataclass
class _Run:
    """One scheme's way through the stages, in one repeat."""

    parameters: dict[str, Any]
    scores: list[dict[str, Any]] = field(default_factory=list)
    sizes: list[dict[str, Any]] = field(default_factory=list)
    forward: list[float] = field(default_factory=list)
    snapshots: dict[int, NeuCubeClassifier] = field(default_factory=dict)
    predictions: pd.DataFrame | None = None


def _run_stages(
    trials: Trials,
    model: NeuCubeClassifier,
    stages: Stages,
    halves: Fold,
    batch: bool,
    search: bool,
    keep: bool,
) -> _Run:
    if search:
        model = choose_similarity(trials, model, stages, halves.train)
    run, by_person = _Run(tunable(model)), stages.across == "person"
    design, scorer = stages.design, Scorer(stages.design)
    for stage in range(len(stages) if batch and by_person else 1, len(stages) + 1):
        new, so_far = stages.part(halves.train, stage), stages.until(halves.train, stage)
        if by_person and not batch and stage > 1:
            unseen = stages.part(halves.test, stage)
            adapted = copy(model).adapt(inputs_for(model, trials, new))
            predicted = adapted.predict(inputs_for(model, trials, unseen))
            score = scorer.value(prediction_table(design, unseen, predicted))
            run.forward.append(score - 1 / len(design.classes))
        model = learn(clone(model), trials, so_far) if batch else learn(model, trials, new)
        test = stages.until(halves.test, stage)
        predicted = model.predict(inputs_for(model, trials, test), subjects=design.people[test])
        run.predictions = prediction_table(design, test, predicted)
        run.scores += _task_scores(run.predictions, scorer, stages, stage)
        run.sizes.append({"stage": stage} | _sizes(model, len(so_far)))
        if keep:
            run.snapshots[stage] = copy(model)
    # A deep copy lets go of the compiled simulators, and stages still share what did not change.
    run.snapshots = deepcopy(run.snapshots)
    return run


def _task_scores(
    predictions: pd.DataFrame, scorer: Scorer, stages: Stages, stage: int
) -> list[dict[str, Any]]:
    rows = []
    for number, task in enumerate(stages.tasks[:stage], start=1):
        own = predictions[stages.stage_of[predictions["trial"]] == number]
        among = predictions if stages.across == "task" else own
        labels = own["true"].unique()
        f_score = f1_score(among["true"], among["predicted"], labels=labels, average="macro")
        accuracy = scorer.value(own)
        rows.append({"stage": stage, "task": task, "accuracy": accuracy, "f_score": f_score})
    return rows


def _sizes(model: NeuCubeClassifier, n_trials: int) -> dict[str, int]:
    pairs = {
        "cube_connections": model.cube_.pruning_,
        "output_connections": getattr(model.readout_, "pruning_", (0, 0)),
        "output_neurons": (n_trials, getattr(model.readout_, "n_prototypes_", n_trials)),
    }
    return {
        f"{name}_{when}": size
        for name, pair in pairs.items()
        for when, size in zip(("before", "after"), pair, strict=True)
    }


def _collect(runs: dict[tuple[str, int], _Run], stages: Stages, divided: bool) -> TransferStudy:
    def table(rows_of: Any) -> pd.DataFrame:
        return pd.DataFrame(
            {"scheme": scheme, "repeat": repeat} | row
            for (scheme, repeat), run in runs.items()
            for row in rows_of(run)
        )

    scores, forward = table(lambda run: run.scores), None
    if stages.across == "person":
        rows = table(lambda run: [{"gain": gain} for gain in run.forward or [np.nan]])
        forward = rows.groupby("scheme")["gain"].mean()
    classes = stages.design.classes
    counts: dict[str, Any] = {}
    for (scheme, _), run in runs.items():
        counts[scheme] = counts.get(scheme, 0) + confusion_table(run.predictions, classes)
    confusion = {name: c.stack().reset_index(name="count") for name, c in counts.items()}
    return TransferStudy(
        across=stages.across,
        tasks=stages.tasks,
        metric=BALANCED if stages.across == "task" else Scorer(stages.design).metric,
        divided=stages.design.unit if divided else None,
        scores=scores,
        summary=summarise(scores, stages.across, forward),
        sizes=table(lambda run: run.sizes),
        confusion=stacked(confusion, "scheme"),
        parameters=table(lambda run: [run.parameters]),
        snapshots={name: run.snapshots for (name, r), run in runs.items() if r == 0},
    )
