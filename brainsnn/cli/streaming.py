"""``brainsnn stream``."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from ..io import Stream, models
from ..io.events import event_name
from ..live import LiveDecoder, Prediction, check_signal, reading_of
from . import inputs
from .console import Console


def stream(args: Namespace, console: Console) -> None:
    if args.learn != bool(args.output):
        raise ValueError("--learn and -o go together: -o names the file for the updated model.")
    if args.step is not None and (args.learn or args.markers or args.events):
        raise ValueError("--step slides a window, and takes no --markers, --events or --learn.")
    model = inputs.open_model(args.model, args)
    if args.learn and not hasattr(model, "partial_fit"):
        raise ValueError("--learn needs a classifier; a regressor learns from all trials at once.")
    check_signal(model, model.window_.sfreq, args.prefiltered)
    events = inputs.events(args) or reading_of(model).get("events")
    inputs.adapt(model, args, console, args.subject, named=args.subject)
    subject = models.known_subject(model, args.subject)
    inputs.compiled(model, console)  # loads the cube before samples begin to queue
    console.keep_notes = False
    with Stream(args.name, args.markers if args.step is None else False, args.timeout) as source:
        names = args.ch_names or source.ch_names
        if names is None and model.window_.named:
            raise ValueError(f"The stream {source.name!r} names no channels. Give ch_names=.")
        live = LiveDecoder(
            model,
            names,
            source.sfreq,
            step=args.step,
            subject=subject,
            scale=args.scale,
            prefiltered=args.prefiltered,
        )
        console.say(f"Decoding {source.name!r} at {source.sfreq:g} Hz. Ctrl-C ends it.")
        tally: Counter[str] = Counter()
        try:
            with suppress(KeyboardInterrupt):
                for prediction in source.decode(live, events, args.duration):
                    console.line(_describe(prediction), asdict(prediction))
                    _follow_up(live, prediction, args, tally)
        finally:
            console.say(_summary(live, tally))
            if tally["learned"]:
                model.save(args.output, args.overwrite)
                console.say(f"Wrote {args.output}, after learning {tally['learned']} trials.")


def _follow_up(live: LiveDecoder, prediction: Prediction, args: Namespace, tally: Any) -> None:
    """Count a prediction, and with --learn teach its label."""
    tally["decoded"] += 1
    if prediction.event in (None, models.AMBIGUOUS) or prediction.probabilities is None:
        return
    # A marker of no known class is a new class only if the user said so.
    known = models.has_class(live.model, [prediction.event])[0]
    if known:
        tally["labelled"] += 1
        tally["correct"] += event_name(prediction.event) == event_name(prediction.value)
    if args.learn and (known or args.events):
        live.learn(prediction, prediction.event)
        tally["learned"] += 1


def _describe(prediction: Prediction) -> str:
    if prediction.probabilities is None:
        said = f"{prediction.value:.6g}"
    else:
        said = f"{prediction.value} (p = {prediction.probabilities[prediction.value]:.2f})"
    marked = "" if prediction.event is None else f"  marker: {prediction.event}"
    return f"{prediction.time:9.3f} s  {said}{marked}"


def _summary(live: LiveDecoder, tally: Counter[str]) -> str:
    text = f"Decoded {tally['decoded']} windows in {live.n_samples / live.sfreq:.1f} s of signal."
    if tally["labelled"]:
        text += f" {tally['correct']} of {tally['labelled']} matched their marker."
    if live.n_lost or live.n_skipped:
        text += f" Samples lost: {live.n_lost}. Windows left out: {live.n_skipped}."
    return text
