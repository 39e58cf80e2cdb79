"""Match the labels of trials to the classes of a model."""

from __future__ import annotations

import numpy as np

from ..trials import Trials, event_name


def class_numbers(labels: np.ndarray | list, classes: np.ndarray) -> np.ndarray:
    """Each label's place among ``classes``, or -1. 1, 1.0 and "1" name the same class."""
    places = {event_name(name): place for place, name in enumerate(classes.tolist())}
    return np.array([places.get(event_name(label), -1) for label in labels], int)


def classes_of(trials: Trials, classes: np.ndarray) -> np.ndarray:
    """`class_numbers` of the trials' labels; of their event codes if a model learned those."""
    if trials.y is None:
        return np.full(len(trials), -1)
    numbers = class_numbers(trials.y, classes)
    if (numbers < 0).all() and (codes := trials.codes) is not None:
        return class_numbers(codes, classes)
    return numbers
