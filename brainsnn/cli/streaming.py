"""``brainsnn stream``."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, field

import numpy as np

from ..estimators import NeuCubeClassifier
from ..io import Stream
from ..io.models import known_subject
from ..live import LiveDecoder, Prediction
from ..scoring.labels import class_numbers
from ..trials import event_name, list_names
from . import inputs, workflows
from .console import Console


@dataclass
class _Tally:
    decoded: int = 0
    novel: int = 0
    learned: int = 0
    marked: Counter[str] = field(default_factory=Counter)
    matched: Counter[str] = field(default_factory=Counter)


def stream(args: Namespace, console: Console) -> None:
    if args.learn != bool(args.output):
        raise ValueError("--learn and -o go together: -o names the file for the updated model.")
    if args.step is not None and (args.learn or args.markers or args.events):
        raise ValueError("--step slides a window, and takes no --markers, --events or --learn.")
    model = inputs.open_model(args.model, args)
    if args.learn and not isinstance(model, NeuCubeClassifier):
        raise ValueError("--learn needs a classifier; a regressor learns from all trials at once.")
    events = inputs.events(args) or (model.reading_ or {}).get("events")
    inputs.adapt(model, args, console, args.subject, named=args.subject)
    subject = known_subject(model, args.subject)
    inputs.compiled(model, console)  # loads the cube before samples begin to queue
    console.keep_notes = False
    with Stream(args.name, args.markers if args.step is None else False, args.timeout) as source:
        names = args.ch_names or source.ch_names
        if names is None and model.window_.named:
            raise ValueError(f"The stream {source.name!r} names no channels. Give --ch-names.")
        live = LiveDecoder(
            model,
            names,
            source.sfreq,
            step=args.step,
            subject=subject,
            scale=args.scale,
            prefiltered=args.prefiltered,
            delay=args.delay,
        )
        inputs.note_other_cap(console, model, names)
        console.say(f"Decoding {source.name!r} at {source.sfreq:g} Hz. Ctrl-C ends it.")
        tally = _Tally()
        try:
            with suppress(KeyboardInterrupt):
                for prediction in source.decode(live, events, args.duration):
                    console.line(_describe(prediction), asdict(prediction))
                    _follow_up(live, prediction, args, tally)
        finally:
            console.say(_summary(live, tally))
            if tally.learned:
                model.save(args.output, args.overwrite)
                console.say(f"Wrote {args.output}, after learning {tally.learned} trials.")


def _follow_up(live: LiveDecoder, prediction: Prediction, args: Namespace, tally: _Tally) -> None:
    """Count a prediction, and with --learn teach its label."""
    tally.decoded += 1
    tally.novel += prediction.novel
    if prediction.event in (None, workflows.AMBIGUOUS) or prediction.probabilities is None:
        return
    # A marker of no known class is a new class only if the user said so.
    known = class_numbers([prediction.event], np.array(list(prediction.probabilities)))[0] >= 0
    if known and prediction.novel:  # far more likely an artefact than a lesson
        return
    if known:
        label = event_name(prediction.event)
        tally.marked[label] += 1
        tally.matched[label] += label == event_name(prediction.value)
    if args.learn and (known or args.events):
        live.learn(prediction, prediction.event)
        tally.learned += 1


def _describe(prediction: Prediction) -> str:
    if prediction.novel:
        said = "novel: unlike anything in training"
    elif prediction.probabilities is None:
        said = f"{prediction.value:.6g}"
    else:
        said = f"{prediction.value} (p = {prediction.probabilities[prediction.value]:.2f})"
    marked = "" if prediction.event is None else f"  marker: {prediction.event}"
    return f"{prediction.time:9.3f} s  {said}{marked}"


def _summary(live: LiveDecoder, tally: _Tally) -> str:
    text = f"Decoded {tally.decoded} windows in {live.n_samples / live.sfreq:.1f} s of signal."
    if tally.marked:
        # With unequal classes, the total alone would mislead.
        each = [f"{name} {tally.matched[name]} of {n}" for name, n in sorted(tally.marked.items())]
        text += f" {tally.matched.total()} of {tally.marked.total()} matched their marker"
        text += f" ({list_names(each)})."
    if tally.novel:
        text += f" {tally.novel} were novel: check the electrodes."
    if live.n_lost or live.n_skipped:
        text += f" Samples lost: {live.n_lost}. Windows left out: {live.n_skipped}."
    return text
