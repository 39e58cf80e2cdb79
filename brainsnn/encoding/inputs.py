"""What an encoder's lines stand for: the joint between a front end and the cube."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..space.cap import Cap
from ..space.names import find_channels
from ..state import Saved
from ..trials import list_names

SIZE = -1  # in place of a band, for the line that tells a trial's overall size


@dataclass(frozen=True, eq=False)
class Places(Saved):
    """Named points: the channels of a cap, or where input enters the cube.

    Attributes
    ----------
    names : list of str
    positions : ndarray, shape (n, 3), or None
        In Talairach mm, or in the frame of the cube's space. None for variables with no place.
    cap : Cap or None
        For channels on a head, how they see it.
    """

    tag = "places"

    names: Sequence[str]
    positions: np.ndarray | None = None
    cap: Cap | None = None

    def __len__(self) -> int:
        return len(self.names)

    def index(self, place: str | int) -> int:
        """The number of a place that is given by name or by number."""
        if isinstance(place, int | np.integer) and 0 <= place < len(self):
            return int(place)
        if (index := find_channels([str(place)], list(self.names))[0]) is None:
            known = list_names(self.names)
            raise ValueError(f"There is no channel {place!r}. The channels are {known}.")
        return index


@dataclass(frozen=True, eq=False)
class Inputs(Saved):
    """A table of the signed lines that enter a cube.

    Attributes
    ----------
    places : Places
        Where lines enter.
    place, band : ndarray of int, shape (n_lines,)
        Each line's place and band. The readout follows the waveform of band 0, and the power of
        all bands. A line whose band is -1 tells the trial's overall size.
    bands : ndarray, shape (n_bands, 2), or None
        The edges in Hz, if the lines are bands of frequency.
    channels : Places
        The recorded channels.
    mixing : ndarray, shape (n_places, n_channels), or None
        How much of each channel is in each place. None if the places are the channels.
    """

    tag = "inputs"

    places: Places
    place: np.ndarray
    band: np.ndarray
    bands: np.ndarray | None
    channels: Places
    mixing: np.ndarray | None = None

    @staticmethod
    def grid(
        places: Places,
        bands: np.ndarray | int = 1,
        channels: Places | None = None,
        mixing: np.ndarray | None = None,
    ) -> Inputs:
        """Lines that run through all places for each band. ``bands`` is edges in Hz or a number."""
        n_bands, edges = (len(bands), bands) if isinstance(bands, np.ndarray) else (bands, None)
        band, place = np.divmod(np.arange(n_bands * len(places)), len(places))
        return Inputs(places, place, band, edges, channels or places, mixing)

    def __len__(self) -> int:
        return len(self.place)

    @property
    def n_bands(self) -> int:
        """The number of bands."""
        return int(self.band.max()) + 1

    @property
    def positions(self) -> np.ndarray:
        """Those of the places, (n_places, 3)."""
        if self.places.positions is None:
            raise ValueError("The inputs have no positions yet: see space.place_by_similarity.")
        return self.places.positions

    def with_size_line(self) -> Inputs:
        """With one more line, for the trial's overall size."""
        return replace(self, place=np.append(self.place, 0), band=np.append(self.band, SIZE))

    @property
    def cap(self) -> Cap | None:
        """That of the channels, if each place is one of them."""
        return self.places.cap

    def placed(self, positions: np.ndarray) -> Inputs:
        """With these positions, (n_places, 3), for the places."""
        places = Places(self.places.names, positions)
        own = self.mixing is None and len(self.channels) == len(places)
        return replace(self, places=places, channels=places if own else self.channels)

    def behind(self, drive: np.ndarray) -> np.ndarray:
        """From how strongly each place counts, (n_places,), how strongly each channel does."""
        return drive if self.mixing is None else drive @ np.abs(self.mixing)

    def to_frame(self) -> pd.DataFrame:
        """One row per line: its place, x, y and z in mm, its band, and the band's edges in Hz."""
        edges = np.full((self.n_bands + 1, 2), np.nan)  # the last is for the size line
        edges[:-1] = np.nan if self.bands is None else self.bands
        return pd.DataFrame(
            {"place": np.asarray(self.places.names)[self.place]}
            | dict(zip("xyz", self.positions[self.place].T, strict=True))
            | {"band": self.band, "low": edges[self.band, 0], "high": edges[self.band, 1]}
        )


def band_name(edges: np.ndarray) -> str:
    """Such as "8–14 Hz"."""
    digits = 2 + (edges[1] < 1.25 * edges[0])
    low, high = (f"{edge:.{digits}g}" if edge < 99.5 else f"{edge:.0f}" for edge in edges)
    return f"{low}–{high} Hz"
