"""Where, when and in which band classes differ, at every source of the head."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ..encoding.inputs import band_name
from ..engine import bin_edges
from ..fitted import FittedModel
from ..space import talairach_to_mni
from ..space.geometry import lattice
from ..statistics import against_rest
from ..trials import list_names
from .scan import Scanner
from .source import Locator

if TYPE_CHECKING:
    import mne
    import nibabel

_LARGEST = 5.0  # standard deviations, at which an artefact is cut off
_SHORTEST_BASELINE = 0.1  # s
_VOXEL, _REACH = 4.0, 7.0  # mm


@dataclass(frozen=True, eq=False, repr=False)
class Maps:
    """How each class differs from the others. They describe the trials, and test nothing.

    Attributes
    ----------
    classes : ndarray, shape (n_classes,)
    sources : ndarray, shape (n_sources, 3)
        In Talairach mm.
    times : ndarray, shape (n_bins + 1,)
        The edges of the bins, in seconds from the event.
    bands : ndarray, shape (n_bands, 2)
        The edges of the rhythms in Hz.
    wave : ndarray, shape (n_classes, n_sources, n_bins)
        The size of the difference in mean waveforms, in standard deviations after whitening.
    power : ndarray, shape (n_classes, n_bands, n_sources, n_bins)
        In percent of the other classes' power.
    change : ndarray or None
        Like ``power``, but against the time before the event; None if trials have none.
    peaks : DataFrame
        See `to_frame`.
    """

    classes: np.ndarray
    sources: np.ndarray
    times: np.ndarray
    bands: np.ndarray
    wave: np.ndarray
    power: np.ndarray
    change: np.ndarray | None
    peaks: pd.DataFrame

    def __repr__(self) -> str:
        return f"<Maps of {list_names(self.classes.tolist())} at {len(self.sources)} sources>"

    def to_frame(self) -> pd.DataFrame:
        """For each class, time bin and band, the greatest difference and its source."""
        return self.peaks.copy()

    def values(
        self, label: Any, band: tuple[float, float] | None = None, baseline: bool = False
    ) -> np.ndarray:
        """One class's map, (n_sources, n_bins).

        Parameters
        ----------
        label : one of ``classes``
        band : (float, float), optional
            For the mean of the rhythms whose middle lies in this range of Hz, and not the waveform.
        baseline : bool
            For the change in power from before the event, and not the difference from the others.
        """
        if label not in (classes := self.classes.tolist()):
            raise ValueError(f"There is no class {label!r}. They are {list_names(classes)}.")
        if band is None and not baseline:
            return self.wave[classes.index(label)]
        if band is None or (power := self.change if baseline else self.power) is None:
            raise ValueError("baseline=True needs a band, and trials that begin before the event.")
        middles = self.bands.mean(axis=1)
        if not (inside := (band[0] <= middles) & (middles <= band[1])).any():
            names = list_names([band_name(edges) for edges in self.bands])
            raise ValueError(f"No rhythm lies within {band} Hz. They are {names}.")
        return power[classes.index(label), inside].mean(axis=0)

    def to_nifti(self, label: Any, **which: Any) -> nibabel.Nifti1Image:
        """`values` as an image in MNI space, with a volume for each time bin."""
        import nibabel

        points, values = talairach_to_mni(self.sources), self.values(label, **which)
        low = np.floor((points.min(axis=0) - _REACH) / _VOXEL) * _VOXEL
        axes = [np.arange(a, b + _REACH, _VOXEL) for a, b in zip(low, points.max(0), strict=True)]
        nearest = KDTree(points).query(lattice(axes), distance_upper_bound=_REACH)[1]
        volumes = np.pad(values, ((0, 1), (0, 0)))[nearest].reshape(*map(len, axes), -1)
        image = nibabel.Nifti1Image(volumes.astype(np.float32), None)
        image.set_sform(nibabel.affines.from_matvec(_VOXEL * np.eye(3), low), "mni")
        image.header.set_xyzt_units("mm", "sec")
        image.header.set_zooms((_VOXEL,) * 3 + (np.diff(self.times).mean(),))
        image.header["toffset"] = self.times[:2].mean()
        return image

    def to_stc(self, label: Any, **which: Any) -> mne.VolSourceEstimate:
        """`values` as an MNE source estimate on `source_space`, timed at the middle of each bin."""
        import mne

        timing = self.times[:2].mean(), np.diff(self.times).mean()
        vertices = [np.arange(len(self.sources))]
        return mne.VolSourceEstimate(self.values(label, **which), vertices, *timing, "fsaverage")

    def source_space(self) -> mne.SourceSpaces:
        """The sources, in the MRI coordinates of fsaverage."""
        import mne

        points = talairach_to_mni(self.sources) / 1000
        grid = {"rr": points, "nn": np.tile([0.0, 0, 1], (len(points), 1))}
        return mne.setup_volume_source_space("fsaverage", grid, verbose="error")


def source_maps(
    model: FittedModel, filters: np.ndarray, signals: Iterable, y: np.ndarray, n_bins: int
) -> Maps:
    """From each trial's number and `Encoder.signals`, and the `Encoder.filters` behind those."""
    inputs, (classes, labels) = model.cube.inputs_, np.unique(y, return_inverse=True)
    assert inputs.cap is not None and inputs.bands is not None
    means, covariances, before, times = _moments(model, signals, labels, n_bins)
    inverses, sources = np.linalg.pinv(filters, rtol=1e-5), inputs.cap.head.sources
    scanners = [Scanner(inputs.cap, own) for own in filters]
    scale = np.linalg.norm(filters[0]) / np.linalg.norm(scanners[0].metric)

    def powers(matrices: np.ndarray) -> np.ndarray:
        """From (n_bands, n, n_lines, n_lines), (n_bands - 1, n_sources, n)."""
        each = zip(scanners[1:], inverses[1:], matrices[1:], strict=True)
        found = [[s.powers(back @ matrix @ back.T) for matrix in own] for s, back, own in each]
        return np.reshape(found, (len(filters) - 1, matrices.shape[1], len(sources))).swapaxes(1, 2)

    own_powers, numbers = np.array([powers(own) for own in covariances]), range(len(classes))
    gaps = np.array([against_rest(own_powers, index) for index in numbers])
    waves = [against_rest(means, index) for index in numbers]
    wave = np.linalg.norm([scanners[0].amplitudes(scale * inverses[0] @ w) for w in waves], axis=2)
    power = 100 * gaps / (own_powers - gaps).clip(min=1e-30)
    change = None if before is None else 100 * (own_powers / powers(before).clip(min=1e-30) - 1)

    rows, locators = [], [Locator(inputs, own, anatomical=True) for own in filters]
    for index, band, time in np.ndindex(len(classes), len(filters), len(times) - 1):
        values = power[index, band - 1, :, time] if band else wave[index, :, time]
        value, pattern = values[peak := np.abs(values).argmax()], waves[index][:, time]
        if band:
            gap = against_rest(covariances[:, band, time], index)
            pattern = np.linalg.eigh(gap * np.sign(value))[1][:, -1]
        source = locators[band].source(pattern)
        changed = change[index, band - 1, peak, time] if band and change is not None else np.nan
        rows.append(
            {"class": classes[index], "start": times[time], "end": times[time + 1]}
            | {"kind": f"{band_name(inputs.bands[band])} power" if band else "wave"}
            | {"difference": value, "change": changed, "area": source.area}
            | {"brodmann": source.brodmann, **dict(zip("xyz", source.centre, strict=True))}
            | {"radius": source.radius}
        )
    return Maps(classes, sources, times, inputs.bands[1:], wave, power, change, pd.DataFrame(rows))


def _moments(
    model: FittedModel, signals: Iterable, labels: np.ndarray, n_bins: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None, np.ndarray]:
    """Each class's mean wave and covariances by bin, everyone's before the event, and the edges."""
    sizes, before = np.bincount(labels), np.zeros(())
    means: dict[int, np.ndarray] = {}
    covariances: dict[int, np.ndarray] = {}
    for trial, signal in signals:
        signal, label = signal.clip(-_LARGEST, _LARGEST).astype(np.float32), labels[trial]
        edges = bin_edges(signal.shape[2], min(n_bins, signal.shape[2]))
        bins = np.split(signal, edges[1:-1], axis=2)
        means[label] = means.get(label, 0) + np.transpose([own[0].mean(axis=1) for own in bins])
        covariances[label] = covariances.get(label, 0) + np.stack(list(map(_covariance, bins)), 1)
        if model.tmin <= -_SHORTEST_BASELINE:
            before = before + _covariance(
                signal[..., : round(-model.tmin / model.cube.blueprint_.dt)]
            )
    return (
        np.array([means[label] / size for label, size in enumerate(sizes)]),
        np.array([covariances[label] / size for label, size in enumerate(sizes)], np.float32),
        before[:, None] / len(labels) if np.ndim(before) else None,
        model.seconds(edges),
    )


def _covariance(signal: np.ndarray) -> np.ndarray:
    return signal @ signal.swapaxes(1, 2) / signal.shape[2]
