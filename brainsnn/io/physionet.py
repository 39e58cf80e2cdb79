"""The PhysioNet EEG Motor Movement/Imagery set (Schalk et al. 2004)."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from mne.datasets import eegbci

from ..trials import Trials
from .combining import combine
from .reading import read_trials


def read_physionet(
    subjects: int | Sequence[int] = 1,
    runs: int | Sequence[int] = (4, 8, 12),
    path: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Trials:
    """Read runs of the PhysioNet motor set, which MNE downloads unless ``path`` has them.

    Parameters
    ----------
    subjects : int or list of int
        From 1 to 109.
    runs : int or list of int
        Labelled "left" and "right": 3, 7, 11 (a fist is moved) and 4, 8, 12 (imagined).
        Labelled "hands" and "feet": 5, 9, 13 (moved) and 6, 10, 14 (imagined).
    path : path, optional
        The folder that holds, or will hold, MNE-eegbci-data. The default is MNE's.
    **options
        Passed to `read_trials`. The window is 0 to 3 s by default. Some people were recorded at
        128 Hz and not at 160 Hz; ``resample`` lets you pool them.

    Returns
    -------
    Trials
        ``subjects`` and ``runs`` hold the set's own numbers.
    """
    people, numbers = (list(dict.fromkeys(np.atleast_1d(v).tolist())) for v in (subjects, runs))
    if not (
        people
        and numbers
        and set(people) <= set(range(1, 110))
        and set(numbers) <= set(range(3, 15))
    ):
        raise ValueError(
            f"subjects must be from 1 to 109 and runs from 3 to 14, not {subjects} and {runs}."
        )
    if not options.get("preprocessing"):
        options.setdefault("tmax", 3.0)
    parts, files = [], []
    for person in people:
        for run in numbers:
            (file,) = eegbci.load_data(person, run, path=path, update_path=False, verbose="error")
            labels = ("left", "right") if run % 4 in (3, 0) else ("hands", "feet")
            events = dict(zip(("T1", "T2"), labels, strict=True))
            part = read_trials(file, **{"events": events, "subjects": person, **options})
            parts.append(replace(part, runs=np.full(len(part), run)))
            files.append(str(file))
    return combine(parts, files)
