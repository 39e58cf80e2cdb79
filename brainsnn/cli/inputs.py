"""From flags to trials and models."""

from __future__ import annotations

import difflib
from argparse import Namespace
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from ..cube import BaseCube
from ..encoding import Encoder
from ..estimators import NeuCubeClassifier, NeuCubeRegressor, load, with_scheme
from ..io import read_for, read_trials
from ..io.paths import list_inputs
from ..io.sources import MARKERS, NO_ELECTRODE, NOT_ASKED_FOR, TIMES
from ..parts import choices
from ..readout import ClassReadout, ValueReadout
from ..space.names import find_channels
from ..trials import Trials, as_labels, event_name, list_names
from . import workflows
from .console import Console
from .options import READING
from .workflows import Estimator

_PARTS = ("encoder", "cube", "readout")


def events(args: Namespace) -> dict[str, Any] | None:
    """--events as a dict from event to label."""
    if not getattr(args, "events", None):
        return None
    pairs: dict[str, str] = {}
    for text in args.events:
        event, label = text.rsplit("=", 1) if "=" in text else (text, text)
        if not (event and label) or pairs.setdefault(event, label) != label:
            raise ValueError(f"--events takes each EVENT or EVENT=LABEL once, but has {text!r}.")
    labels = as_labels([event_name(label) for label in pairs.values()])
    return dict(zip(pairs, labels.tolist(), strict=True))


def subjects(args: Namespace) -> Any:
    """--subjects as `read_trials` takes it."""
    return args.subjects[0] if args.subjects and len(args.subjects) == 1 else args.subjects


def reading_options(args: Namespace) -> dict[str, Any]:
    """The options of `read_trials` that the command has, but for the subjects."""
    return {name: getattr(args, name) for name in READING if name in args} | {
        "events": events(args)
    }


def read(args: Namespace, console: Console, model: Estimator | None = None) -> Trials:
    """The trials of the command's files, for a new model or for a fitted one."""
    options = reading_options(args) | {"subjects": subjects(args)}
    if model is None:
        trials = read_trials(args.files, **options, pool=True)
    else:
        trials = read_for(model, args.files, **options)
        note_other_cap(console, model, trials.ch_names)
    note_left_out(console, trials)
    note_skipped(console, Counter(trials.skipped))
    return trials


def note_other_cap(console: Console, model: Estimator, names: list[str] | None) -> None:
    """Say which of the model's channels a recording lacks."""
    own = model.window_.ch_names
    found = find_channels(own, names) if names and model.window_.named else []
    if missing := [name for name, index in zip(own, found, strict=False) if index is None]:
        console.note(
            f"This cap lacks {len(missing)} of the model's {len(own)} channels: "
            f"{list_names(missing)}."
        )


def note_skipped(console: Console, skipped: Counter[str]) -> None:
    """Count the events that became no trial, as they were not asked for."""
    if skipped:
        counts = list_names([f"{event} ({n})" for event, n in skipped.most_common()])
        console.note(f"{skipped.total()} events were skipped: {counts}. --events chooses them.")


def note_left_out(console: Console, trials: Trials, where: str = "") -> None:
    """List the channels and trials that the reader left out, but for those that go unmissed."""
    by_reason = defaultdict(list)
    for channel, reason in trials.dropped.items():
        if reason not in (TIMES, MARKERS, NOT_ASKED_FOR):
            by_reason[reason].append(channel)
    for reason, channels in by_reason.items():
        way_on = " If one is EEG, say where it lies with --rename." * (reason == NO_ELECTRODE)
        console.note(f"Channels left out, {reason}: {list_names(channels, 300)}.{way_on}")
    for reason, n in trials.rejected.items():
        console.note(f"Trials left out{where}, {reason}: {n}.")


def describe_files(args: Namespace) -> str:
    """The command's files for a title, without the folders that they lie in."""
    return list_names([Path(path).resolve().name for path in args.files], 3)


def facts(trials: Trials) -> dict[str, Any]:
    """The trials for JSON."""
    return {
        **dict(zip(("n_trials", "n_channels", "n_times"), trials.shape, strict=True)),
        **{name: getattr(trials, name) for name in ("sfreq", "tmin", "ch_names")},
        "subjects": list(Counter([] if trials.subjects is None else trials.subjects.tolist())),
        "channels_left_out": trials.dropped,
        "trials_left_out": trials.rejected,
    }


def new_model(args: Namespace) -> Estimator:
    """The unfitted model that --classic and --regression ask for."""
    kind = NeuCubeRegressor if getattr(args, "regression", False) else NeuCubeClassifier
    return (kind.classic if args.classic else kind)(random_state=args.seed, n_jobs=args.jobs)


def model_and_trials(args: Namespace, console: Console) -> tuple[Estimator, Trials]:
    """The unfitted model that the flags describe, set up for the trials of the files."""
    model = new_model(args)
    if scheme := getattr(args, "scheme", None):
        if not isinstance(model, NeuCubeClassifier):
            raise ValueError("--scheme is for classifiers, and cannot go with --regression.")
        model = with_scheme(model, scheme, args.across)
    model.set_params(eyes=not args.no_eyes)
    _apply_settings(model, args)
    trials = read(args, console)
    if trials.subjects is None and len(list_inputs(args.files, None, args.task, args.session)) > 1:
        console.note(
            "The files are taken to be of one person. If each is a person, give --subjects files."
        )
    return workflows.suit(model, trials, own_cube=args.classic), trials


def _apply_settings(model: Estimator, args: Namespace) -> None:
    """Apply --set: first whole parts, which have parameters of their own, and then the rest."""
    for name, value in sorted(args.set or [], key=lambda pair: pair[0] not in _PARTS):
        if name not in (known := model.get_params()):
            close = difflib.get_close_matches(name, known, n=1)
            hint = f"Did you mean {close[0]}? " if close else ""
            raise ValueError(
                f"--set: the model has no parameter {name!r}. {hint}It has "
                f"{list_names(sorted(known.keys() - set(READING)), 80)}."
            )
        usual = known.get(name.replace("cube__", "cube__wiring__"), known[name])  # a shorthand
        if isinstance(usual, int | float | tuple) and isinstance(value, str):
            raise ValueError(f"--set: {name} takes a value like {usual!r}, not {value!r}.")
        model.set_params(**{name: _part(model, name, value) if name in _PARTS else value})


def _part(model: Estimator, name: str, value: Any) -> Any:
    readout = ClassReadout if isinstance(model, NeuCubeClassifier) else ValueReadout
    joints: dict[str, type] = {"encoder": Encoder, "cube": BaseCube, "readout": readout}
    kinds: dict[str, type] = choices(joints[name])
    if str(value) not in kinds:
        raise ValueError(
            f"--set: {name} must be one of {list_names(sorted(kinds))}, not {value!r}."
        )
    return kinds[value]()


def open_model(path: str, args: Namespace) -> Estimator:
    """A saved classifier or regressor, set to use --jobs."""
    model = load(path)
    if not isinstance(model, NeuCubeClassifier | NeuCubeRegressor):
        raise ValueError(f"{path} holds a {type(model).__name__}, which does not predict.")
    return model.set_params(n_jobs=args.jobs)


def adapt(model: Estimator, args: Namespace, console: Console, subject: Any, named: Any) -> None:
    """Carry out --adapt: for the person ``named``, else the files' own, else ``subject``."""
    if args.adapt:
        options = reading_options(args) | {"subjects": named, "event_file": None}
        trials = read_for(model, args.adapt, **options)
        note_left_out(console, trials, " of --adapt")
        workflows.adapt(model, trials, subject)
        console.say(f"Adapted to {len(trials)} trials.")


def compiled(model: Estimator, console: Console) -> bool | None:
    """Whether the model's cube runs as compiled code; None if it has no cube."""
    used = model.cube_.compiled
    if used is False:
        console.note("The compiled path was not used: the same results came far more slowly.")
    return used


def report(args: Namespace, console: Console, title: str, **parts: Any) -> str | None:
    """Carry out --report. Returns a line that says so."""
    if not args.report:
        return None
    from ..report import write_report

    with console.working("Writing the report"):
        write_report(
            args.report, title=title, notes=tuple(console.notes), overwrite=args.overwrite, **parts
        )
    return f"Wrote {args.report}."
