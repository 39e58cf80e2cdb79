"""A head model: what a current dipole at each place sends to any electrode."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.interpolate import RBFInterpolator

from ..state import Saved
from ..statistics import unit_length
from ..trials import Trials
from .atlas import from_coordinates
from .electrodes import HEAD_CENTRE, Derivation
from .frames import apply_affine, mni_to_talairach
from .geometry import Space

if TYPE_CHECKING:
    import mne

_CLOSEST = 6.0  # mm between the sources that are kept of a forward solution
_MOST_MODES = 128


@dataclass(frozen=True, eq=False, repr=False)
class Head(Saved):
    """A lead field, stored as patterns on the scalp and how much of each a dipole makes.

    Get one from `template_head` or `from_forward`. Positions are in Talairach mm.

    Attributes
    ----------
    electrodes : ndarray, shape (n_electrodes, 3)
        On the scalp. Between them the patterns are interpolated.
    sources : ndarray, shape (n_sources, 3)
    modes : ndarray, shape (n_electrodes, n_modes)
    loadings : ndarray, shape (n_modes, 3 · n_sources)
        For dipoles along x, y and z at each source in turn. Its rows are orthonormal.
    eyes : ndarray, shape (n_electrodes, 3)
        The patterns of both eyes' dipoles, along x, y and z.
    eye_centres : ndarray, shape (2, 3)
    """

    tag = "head"

    electrodes: np.ndarray
    sources: np.ndarray
    modes: np.ndarray
    loadings: np.ndarray
    eyes: np.ndarray
    eye_centres: np.ndarray

    def __repr__(self) -> str:
        return f"<Head: {len(self.sources)} sources, {len(self.electrodes)} electrodes>"

    @staticmethod
    def from_forward(forward: mne.Forward) -> Head:
        """From your own EEG forward solution, with free or fixed orientations.

        Sources in fsaverage keep their MNI coordinates. Those of any other head are laid on the
        template by the affine map that best matches its electrodes, of which it needs 10 or more.
        """
        import mne

        if not isinstance(forward, mne.Forward):
            raise TypeError(f"head must be a Head or an mne.Forward, not {type(forward).__name__}.")
        picks = mne.pick_types(forward["info"], meg=False, eeg=True, exclude=[])
        if len(picks) < 10:
            raise ValueError(f"The forward solution has {len(picks)} EEG channels; it needs 10.")
        info, points = forward["info"], forward["source_rr"]
        names = [info["ch_names"][pick] for pick in picks]
        cap = Trials(np.empty((0, len(names), 0)), ch_names=names)
        own = np.array([info["chs"][pick]["loc"][:3] for pick in picks])
        montage = mne.channels.make_dig_montage(
            dict(zip(names, own, strict=True)), coord_frame="head"
        )
        electrodes = Derivation.of(cap, montage).positions[: len(names)]
        if forward["src"][0].get("subject_his_id") == "fsaverage":
            to_mni = np.linalg.inv(forward["mri_head_t"]["trans"])
            sources = mni_to_talairach(1000 * apply_affine(to_mni, points))
        else:
            affine = np.linalg.lstsq(np.c_[own, np.ones(len(own))], electrodes)[0]
            sources = np.c_[points, np.ones(len(points))] @ affine
        kept = np.sort(np.unique(np.rint(sources / _CLOSEST), axis=0, return_index=True)[1])
        gains = forward["sol"]["data"][picks].reshape(len(picks), len(points), -1)[:, kept]
        gains = np.pad(gains - gains.mean(axis=0), ((0, 0), (0, 0), (0, 3 - gains.shape[2])))
        modes, sizes, loadings = np.linalg.svd(gains.reshape(len(picks), -1), full_matrices=False)
        template, most = template_head(), slice(_MOST_MODES)
        return Head(
            electrodes,
            sources[kept],
            (modes * sizes)[:, most],
            loadings[most].astype(np.float32),
            template.at(electrodes)[1],
            template.eye_centres,
        )

    @cached_property
    def space(self) -> Space:
        """The sources, with their names in the atlas."""
        return from_coordinates(self.sources)

    @cached_property
    def _spline(self) -> RBFInterpolator:
        return RBFInterpolator(
            _directions(self.electrodes), np.hstack([self.modes, self.eyes]), smoothing=1e-6
        )

    def at(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """``modes`` and ``eyes`` at any points (n, 3) of the scalp."""
        modes, eyes = np.hsplit(self._spline(_directions(positions)), [self.modes.shape[1]])
        return modes, eyes

    def lead_field(self, modes: np.ndarray, sources: Any = slice(None)) -> np.ndarray:
        """From mixtures of ``modes``, (n, n_modes), each dipole's pattern, (n_sources, n, 3)."""
        loadings = self.loadings.reshape(len(self.loadings), -1, 3)[:, sources]
        field = modes.astype(np.float32) @ loadings.reshape(len(loadings), -1)
        return field.reshape(len(modes), -1, 3).swapaxes(0, 1)


def _directions(points: np.ndarray) -> np.ndarray:
    return unit_length(points - HEAD_CENTRE)


@cache
def template_head() -> Head:
    """A three-layer boundary-element model of fsaverage, with a source every 8 mm of cortex."""
    with (resources.files("brainsnn.templates") / "head.npz").open("rb") as file:
        arrays: dict[str, Any] = dict(np.load(file))
    return Head(**{name: array.astype(np.float32) for name, array in arrays.items()})
