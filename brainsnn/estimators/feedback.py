"""Let the cube learn from the readout's errors, for as long as held-out trials gain by it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..cube import BaseCube, Schedule
from ..cube.learners import Learners
from ..encoding import Inputs
from ..progress import progress
from ..readout import ClassReadout, Folds
from ..readout.coincidences import Coincidences, by_band
from ..readout.errors import errors
from ..readout.heldout import Samples
from .stage import MOST_HELD, Stage

_FEWEST, _MOST = 8, 1500  # trials of a stage
_GROWTH = 1.5  # times the trials of the last time, before it is worth learning anew
_MOST_STEPS = 150_000  # of all trials in a pass
_SPONTANEOUS = 0.02  # added to w·K·w, so that its root has a slope at 0


def teach(
    cube: BaseCube,
    readout: ClassReadout,
    before: Coincidences,
    after: Coincidences,
    stage: Stage,
    y: np.ndarray,
    folds: Folds,
) -> Coincidences:
    """Change the cube's learners if that is due, and bring the readout's sums up to date.

    A stage with most of the trials so far, and all classes, is run through the cube's rule. Where
    the earlier trials matter, their stored coincidences stand in for them.

    Parameters
    ----------
    before, after : Coincidences
        Without this stage, and with it.
    """
    counts, earlier = after.sums.class_counts, len(before.sums.classes) > 0
    due = len(counts) > after.n_classes_taught or counts.sum() >= _GROWTH * after.n_taught
    enough = len(y) >= _FEWEST and np.count_nonzero(counts >= folds.n_folds) > 1
    if not (due and enough and cube.layout_.learners.size) or (earlier and not readout.can_revise):
        return after
    learners, schedule = (
        Learners(cube.blueprint_, cube.layout_, cube.inputs_),
        cube.part("schedule"),
    )
    n_lines, n_steps = stage.spikes(np.arange(1)).shape[1:]
    which = _subset(y, min(MOST_HELD // n_lines, _MOST_STEPS) // n_steps)
    spikes, labels = stage.spikes(which), np.searchsorted(after.sums.classes, y[which])
    if len(np.unique(y)) == len(counts) and 2 * len(y) > counts.sum():
        run = _from_trials(learners, spikes, labels, stage.domains[which], folds.take(which))
    elif (rule := cube.blueprint_.error_rule) and rule.follows_coincidences:
        run = _from_memory(after, folds.n_folds)
    else:
        return after
    cube.keep_best(*_descend(learners.initial, *run, schedule, readout), spikes)
    if earlier:
        weights = cube.learner_weights()
        rates = _rate_model(learners, weights, spikes, cube.inputs_)
        readout.revise(before.sums, lambda means, n: rates(before.drive(means, weights), n))
    return replace(after, n_taught=int(counts.sum()), n_classes_taught=len(counts))


Respond = Callable[[np.ndarray], Samples]
Change = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _descend(
    weights: np.ndarray, respond: Respond, change: Change, schedule: Schedule, readout: ClassReadout
) -> tuple[list[np.ndarray], list[float]]:
    """The weights and their held-out score, before any pass and after each."""
    tried, scores = [weights], []
    for done in progress(range(schedule.max_passes + 1), "Learning from errors"):
        error, score = errors(respond(tried[-1]), schedule.n_folds, readout.error_shrinkage)
        scores.append(score)
        if done == schedule.max_passes or done - int(np.argmax(scores)) >= schedule.patience:
            break
        tried.append(schedule.moved(tried[-1], change(tried[-1], error)))
    return tried, scores


def _subset(y: np.ndarray, most: int) -> np.ndarray:
    """An even sample of each class."""
    each = max(min(most, _MOST) // len(classes := np.unique(y)), 4)
    members = [np.flatnonzero(y == label) for label in classes]
    kept = [own[np.arange(n := min(each, len(own))) * len(own) // n] for own in members]
    return np.sort(np.concatenate(kept))


def _from_trials(
    learners: Learners, spikes: np.ndarray, labels: np.ndarray, domains: np.ndarray, folds: Folds
) -> tuple[Respond, Change]:
    members = domains == np.unique(domains)[:, None]
    centring = np.eye(len(domains)) - members.T @ (members / members.sum(axis=1, keepdims=True))

    def respond(weights: np.ndarray) -> Samples:
        rates = np.tensordot(centring, learners.respond(weights, spikes), 1)
        return Samples.of_trials(rates, labels, folds.of_trial)

    def change(weights: np.ndarray, error: np.ndarray) -> np.ndarray:
        return learners.change(weights, spikes, np.tensordot(centring, error, 1))

    return respond, change


def _from_memory(memory: Coincidences, n_folds: int) -> tuple[Respond, Change]:
    parts = memory.samples(n_folds)

    def respond(weights: np.ndarray) -> Samples:
        drive = memory.drive(parts.means, weights)
        return replace(parts, means=np.sqrt(drive.clip(min=0) + _SPONTANEOUS))

    def change(weights: np.ndarray, error: np.ndarray) -> np.ndarray:
        triangles = parts.means.reshape(len(error), len(weights), -1).swapaxes(0, 1)
        shares = (error / respond(weights).means).astype(np.float32)
        summed = memory.matrices(shares.transpose(1, 2, 0) @ triangles)[:, :, 0]
        return (summed @ weights[..., None])[..., 0]

    return respond, change


def _rate_model(
    learners: Learners, weights: np.ndarray, spikes: np.ndarray, inputs: Inputs
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """From the mean w·K·w of n trials, and n, to each neuron's mean rate: a line in the root."""
    rates = learners.respond(weights, spikes)
    drive = np.array([np.square(weights @ by_band(trial, inputs)).mean(axis=2) for trial in spikes])
    centred = np.sqrt(drive) - (usual := np.sqrt(drive).mean(axis=0))
    slope = (centred * rates).sum(axis=(0, 2)) / np.square(centred).sum(axis=(0, 2)).clip(min=1e-12)
    # The root of a mean exceeds the mean of the roots, the more so the more trials it is of.
    excess = np.sqrt(drive.mean(axis=0)) - usual

    def mean_rates(drive: np.ndarray, n_trials: np.ndarray) -> np.ndarray:
        roots = np.sqrt(drive.clip(min=0)) - excess * (1 - 1 / n_trials)[..., None, None]
        return rates.mean(axis=0) + slope[:, None] * (roots - usual)

    return mean_rates
