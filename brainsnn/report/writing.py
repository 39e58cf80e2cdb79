"""Put the sections of a report in order, and write the file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from sklearn.utils.validation import check_is_fitted

from ..checks import check_kind
from ..estimators import NeuCube
from ..evaluation import MODEL, Comparison, Evaluation, TransferStudy
from ..files import atomic_write, check_output
from ..io.pooling import as_pooled
from ..rules import RuleEvidence, RuleSet
from . import findings, gallery, groups, methods, stages
from .blocks import Block, Text


def write_report(
    path: str | os.PathLike[str],
    *,
    title: str = "brainsnn report",
    model: NeuCube | None = None,
    trials: Any = None,
    evaluation: Evaluation | None = None,
    study: TransferStudy | None = None,
    rules: RuleSet | None = None,
    evidence: RuleEvidence | None = None,
    comparison: Comparison | None = None,
    notes: Sequence[str] = (),
    overwrite: bool = False,
) -> Path:
    """Write one HTML file that needs no other file, no network and no script.

    It holds the result, then controls, differences, rules, figures, methods, parameters and
    versions, from whichever parts are given. All labels and notes are shown as text.

    Parameters
    ----------
    path : path
    title : str
    model : fitted estimator, optional
    trials : Trials, mne.Epochs or array, optional
        With ``model``, they give the figures of spikes. One channel of the first trial is drawn.
    evaluation : Evaluation, optional
        One made with ``explain=True`` brings its model, rules, evidence and comparison.
    study : TransferStudy, optional
    rules : RuleSet, optional
    evidence : RuleEvidence, optional
    comparison : Comparison, optional
    notes : list of str
        Sentences for the top, such as the names of the files or that the data are simulated.
    overwrite : bool
    """
    path = check_output(path, overwrite)
    parts = {
        "model": (model, NeuCube),
        "evaluation": (evaluation, Evaluation),
        "study": (study, TransferStudy),
        "rules": (rules, RuleSet),
        "evidence": (evidence, RuleEvidence),
        "comparison": (comparison, Comparison),
    }
    for name, (part, kind) in parts.items():
        check_kind(part, kind | None, f"{name} must be of the class {kind.__name__}")
    if all(part is None for part, _ in parts.values()):
        raise ValueError("A report needs a model, an evaluation, a study, rules or a comparison.")
    if evaluation is not None:
        model = evaluation.fitted if model is None else model
        comparison = comparison or evaluation.comparison
        if rules is None:
            rules, evidence = evaluation.rules, evidence or evaluation.evidence
    if model is not None:
        check_is_fitted(model)
    trials = None if trials is None else as_pooled(trials)

    result: list[Block] = []
    on_rules: list[Block] = []
    figures: list[Block] = []
    if evaluation is not None:
        result += findings.evaluation_result(evaluation)
    if study is not None:
        result += findings.study_result(study)
        on_rules += stages.rule_changes(study)
        figures += gallery.study_figures(study)
    if evidence is not None:
        (on_rules if result else result).extend(findings.evidence_result(evidence, not result))
    if rules is not None:
        if evidence is None and rules.measure is not None:
            on_rules.append(Text("These rules were not tested on held-out trials.", "warning"))
        on_rules += findings.listed_rules(rules, drawn=evidence is None or evidence.supported)
    differences = [] if comparison is None else list(groups.differences(comparison))
    if model is not None:
        # Among people, a picture of differences would pass for a finding, which needs a test.
        several = (
            trials is not None and trials.subjects is not None and len(set(trials.subjects)) > 1
        )
        untested = not (several or comparison)
        at_chance = evaluation is not None and not evaluation.results[MODEL].above_chance()
        if untested and not at_chance:
            differences += gallery.where_and_when(model, trials)
        figures += gallery.model_figures(model, trials, untested)
    sections = {
        "Result": result or [Text("This report holds no score on held-out trials.", "warning")],
        "Controls": [] if evaluation is None else list(findings.controls(evaluation)),
        "Differences": differences,
        "Rules": on_rules,
        "Figures": figures,
        "Methods": [] if evaluation is None else list(methods.methods(evaluation)),
        "Parameters": list(methods.parameters(model, trials, evaluation, study)),
        "Versions": [Text(methods.versions())],
    }

    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    page = environment.get_template("report.html.j2").render(
        title=title,
        notes=[notes] if isinstance(notes, str) else notes,
        sections={name: blocks for name, blocks in sections.items() if blocks},
    )
    with atomic_write(path, overwrite) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="backslashreplace")
    return path
