"""What a reviewer asks for: the model with one thing taken away, and the standard baselines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier

from ..cube import BaseCube, Neuron, NoCube, Plasticity
from ..cube.models import as_model
from ..estimators import NeuCube
from ..io.caps import shared_channels, with_channels
from ..scoring import PEOPLE, TRIALS, Design
from ..space import beside_eyes
from ..trials import Trials
from .baselines import SLOWEST_EEG, CSPBaseline, LinearBaseline, XdawnBaseline, band_pass
from .specialists import FilterBankBaseline, TemplateBaseline, spectral_lines

MODEL = "model"
NO_CUBE, NO_PLASTICITY, SHUFFLED = "no cube", "no plasticity", "shuffled electrodes"
RHYTHMS_ONLY, EYES_ONLY = "8-30 Hz only", "eye channels only"
CSP, TANGENT, XDAWN = "CSP + LDA", "tangent space", "xDAWN"
SLOW, LAST_VALUE = "slow waves", "last value"
FILTER_BANK, FLICKER, TEMPLATES = "filter bank", "flicker bands", "templates"
BASELINES = (CSP, TANGENT, XDAWN, SLOW, FILTER_BANK, FLICKER, TEMPLATES, LAST_VALUE)
CONTROLS = (NO_CUBE, NO_PLASTICITY, SHUFFLED, RHYTHMS_ONLY, EYES_ONLY, *BASELINES)
DESCRIPTIONS = {
    NO_CUBE: "The encoded spikes go straight to the readout.",
    NO_PLASTICITY: "The same wiring, which does not learn.",
    SHUFFLED: "Each channel enters the cube at the place of another.",
    RHYTHMS_ONLY: "Each trial is filtered first, which removes most of what the eyes add.",
    EYES_ONLY: "Only the channels beside the eyes.",
    CSP: "MNE's common spatial patterns of 8–30 Hz, and shrinkage LDA.",
    TANGENT: "pyRiemann's tangent space of 8–30 Hz covariances, and a linear model.",
    XDAWN: "pyRiemann's xDAWN covariances of 1–30 Hz, for evoked responses.",
    SLOW: "Ridge on the signal below 4 Hz, in 12 time bins.",
    FILTER_BANK: "pyRiemann's tangent space of six bands from 1 to 45 Hz, and logistic regression.",
    FLICKER: "The same on narrow bands, at the spectral lines of each class's training trials.",
    TEMPLATES: "Correlation with each class's mean of 2–60 Hz, behind one spatial filter.",
    LAST_VALUE: "The target of the window before.",
}
_MOST_IN_BANK = 128  # channels; the features grow with their square
_LEAST_CODE = 1.5  # seconds, from which a trial may hold a code or show a spectral line

Change = Callable[[Trials], Trials] | None


@dataclass(frozen=True, eq=False)
class Condition:
    """A model, and a change to each trial before the model sees it.

    With no model, a trial's prediction is the target of the one before.
    """

    model: BaseEstimator | None
    change: Change = None


class Inapplicable(ValueError):
    """A control that these data or this model do not allow."""


def chosen_controls(
    controls: bool | str | Sequence[str] | None, trials: Trials, design: Design
) -> list[str]:
    """The controls' own names, from True or from names in any case and punctuation."""
    if controls is None or isinstance(controls, bool):
        return [name for name in CONTROLS if controls and _suits(name, trials, design)]
    known = {_bare(name): name for name in CONTROLS}
    listed = [controls] if isinstance(controls, str) else list(controls)
    if unknown := [name for name in listed if _bare(name) not in known]:
        raise ValueError(f"There is no control {unknown[0]!r}. Choose from: {', '.join(CONTROLS)}.")
    return list(dict.fromkeys(known[_bare(name)] for name in listed))


def _suits(name: str, trials: Trials, design: Design) -> bool:
    """Whether the data are of the kind that a specialist is for. No label has a say in that."""
    if name == LAST_VALUE:
        return not design.classify
    if name not in (FILTER_BANK, FLICKER, TEMPLATES):
        return True
    sfreq = trials.sfreq or 0
    if not design.classify or sfreq < SLOWEST_EEG or trials.shape[1] > _MOST_IN_BANK:
        return False
    if name == FILTER_BANK:
        return True
    if trials.shape[2] < _LEAST_CODE * sfreq:
        return False
    if name == TEMPLATES:  # windows of a state or a trait are locked to no event
        return design.unit == TRIALS
    return design.unit != PEOPLE and len(spectral_lines(trials.X, sfreq)) > 0


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, str(name))).lower()


def make_control(name: str, model: BaseEstimator, trials: Trials, split: str) -> Condition:
    """One of `CONTROLS` for a gathered model and trials; raises `Inapplicable` with the reason."""
    if name in BASELINES:
        return Condition(_baseline(name, trials, is_classifier(model), split))
    if name == RHYTHMS_ONLY:
        _need_rhythms(trials)
        return Condition(model, only_rhythms)
    if name == NO_CUBE:
        return Condition(clone(model).set_params(cube=NoCube(_cube(model).space)))
    if name == NO_PLASTICITY:
        return Condition(without_plasticity(model))
    _need(isinstance(model, NeuCube), "the model is not a NeuCube")
    _need(trials.positions is not None, "the channels have no positions")
    if name == SHUFFLED:
        _cube(model)
        _need(trials.shape[1] > 1, "there is one channel")
        cycle = np.random.default_rng(model.random_state).permutation(trials.shape[1])
        return Condition(model, partial(_moved, np.roll(cycle, 1)[np.argsort(cycle)]))
    _need_eeg(trials)
    eyes = beside_eyes(np.asarray(trials.positions), trials.ch_names)
    _need(eyes.any(), "no channel lies beside the eyes")
    _need(not eyes.all(), "every channel lies beside the eyes")
    with_eyes = clone(model).set_params(eyes=True)
    return Condition(with_eyes, partial(with_channels, channels=np.flatnonzero(eyes)))


def without_plasticity(model: BaseEstimator) -> BaseEstimator:
    """An unfitted copy whose cube does not learn."""
    _need(bool(_cube(model).plasticity), "the model's cube does not learn")
    return with_rules(model, [])


def with_rules(model: BaseEstimator, rules: Sequence[str | Plasticity]) -> BaseEstimator:
    """An unfitted copy whose cube learns by these rules alone, without the others' constants."""
    cube = _cube(model)
    own = {name for rule in rules for name in as_model(rule, Plasticity).constants}
    own |= set(as_model(cube.neuron, Neuron).constants)
    constants = {name: value for name, value in (cube.constants or {}).items() if name in own}
    return clone(model).set_params(
        cube__plasticity=tuple(rules) or None, cube__constants=constants or None
    )


def only_rhythms(trials: Trials) -> Trials:
    """The trials filtered to 8–30 Hz, which removes most of what the eyes add."""
    return replace(trials, X=band_pass(trials.X, trials.sfreq))  # type: ignore[arg-type]


def _moved(places: np.ndarray, trials: Trials) -> Trials:
    return replace(trials, positions=np.asarray(trials.positions)[places])


def _baseline(name: str, trials: Trials, classify: bool, split: str) -> BaseEstimator | None:
    if name == LAST_VALUE:
        _need(not classify and split == "time", "it is for numbers that are split by time")
        return None
    _need(trials.sfreq is not None, "the sampling rate is unknown")
    _need(n_shared := len(shared_channels(trials)), "the caps share no channel")
    if name != SLOW:
        _need_rhythms(trials)
        _need(trials.shape[1] > 1, "there is one channel")
        _need(n_shared > 1, "the caps share one channel")
    _need(classify or name in (SLOW, TANGENT), "the targets are not classes")
    installed = name in (SLOW, CSP, TEMPLATES) or find_spec("pyriemann") is not None
    _need(installed, "pyRiemann is not installed (the extra 'baselines')")
    sfreq = trials.sfreq or 0
    kinds: dict[str, Callable[[float], BaseEstimator]] = {
        CSP: CSPBaseline,
        XDAWN: XdawnBaseline,
        FILTER_BANK: FilterBankBaseline,
        FLICKER: partial(FilterBankBaseline, bands=None),
        TEMPLATES: TemplateBaseline,
    }
    if name in kinds:
        return kinds[name](sfreq)
    weight = "balanced" if classify else None
    features = ("slow",) if name == SLOW else ("tangent",)
    return LinearBaseline(sfreq, features, not classify, weight)


def _need(holds: Any, otherwise: str) -> None:
    if not holds:
        raise Inapplicable(otherwise)


def _cube(model: BaseEstimator) -> BaseCube:
    cube = model.part("cube") if isinstance(model, NeuCube) else None
    if cube is None or not cube.resolved_wiring().has_neurons:
        raise Inapplicable("the model has no cube")
    return cube


def _need_eeg(trials: Trials) -> None:
    _need(trials.sfreq is not None, "the sampling rate is unknown")
    _need((trials.sfreq or 0) >= SLOWEST_EEG, "the signal is sampled too slowly to be EEG")


def _need_rhythms(trials: Trials) -> None:
    _need_eeg(trials)
    _need(trials.shape[2] >= max(28, (trials.sfreq or 0) / 4), "the trials are too short to filter")
