"""How a cube is connected: the joint, the published wiring, and none at all."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from ..encoding import Inputs
from ..parts import Part
from ..space import Space, nearest_neurons
from .layout import OFF, ON, Layout
from .synapses import Projection, distances, neighbours, small_world


class Circuit(NamedTuple):
    """A cube's neurons and synapses.

    Attributes
    ----------
    layout : Layout
    inputs : Projection
        From the source, which has a line for each rise and then for each fall, to the neurons of
        the Brian2 group: (2 · n_lines, n_neurons).
    recurrent : Projection
        (n_neurons, n_neurons).
    """

    layout: Layout
    inputs: Projection
    recurrent: Projection


class Wiring(Part, ABC):
    """Places neurons and connects them. A subclass needs only `wire`.

    Attributes
    ----------
    electrode_table : {"montage", "thesis"}
        Where standard electrodes lie: see `space.electrode_positions`.
    has_neurons : bool
        False if the input is only passed through.
    """

    electrode_table: ClassVar[str] = "montage"
    has_neurons: ClassVar[bool] = True

    @abstractmethod
    def wire(self, inputs: Inputs, space: Space, rng: np.random.Generator) -> Circuit:
        """The circuit for these inputs, with its neurons at points of ``space``."""


class SmallWorld(Wiring):
    """One neuron at each point of the space, joined to its neighbours (Kasabov 2014).

    Each input line takes over the neuron nearest to it, which relays its rises. A twin in the same
    place relays its falls, through synapses that start at 0. A record lists the relays, then the
    twins, then the neurons of the Brian2 group.

    Parameters
    ----------
    radius : float
        Neurons up to this many spacings apart are connected.
    weight : float
        The greatest initial weight, between nearest neighbours. Inputs have twice this.
    inhibitory : float
        The share of recurrent synapses that start negative.
    input_share : float
        The share of its neighbours that an input sends to. Any neuron sends to half.
    """

    tag = "small world"
    electrode_table = "thesis"

    def __init__(
        self,
        radius: float = 2.5,
        weight: float = 0.1,
        inhibitory: float = 0.2,
        input_share: float = 0.5,
    ) -> None:
        self.radius = radius
        self.weight = weight
        self.inhibitory = inhibitory
        self.input_share = input_share

    def wire(self, inputs: Inputs, space: Space, rng: np.random.Generator) -> Circuit:
        """The circuit for these inputs, with its neurons at points of ``space``."""
        check_small_world(self.radius, self.inhibitory)
        relays = nearest_neurons(space, inputs.positions[inputs.place])
        others = np.setdiff1d(np.arange(len(space)), relays)
        if not len(others):
            raise ValueError(f"The {len(relays)} inputs take every neuron. Use a larger space.")
        layout = Layout.single(
            space.take(np.concatenate([relays, relays, others])), 2 * len(relays)
        )

        points, sites = space.positions[others], space.positions[relays]
        reach = self.radius * space.spacing
        world = small_world(points, reach, self.inhibitory, rng)
        w = self.weight * world.w
        pre, post = neighbours(sites, points, reach)
        reached = rng.random(len(pre)) < self.input_share
        pre, post = pre[reached], post[reached]
        nearness = (space.spacing / distances(sites, pre, points, post)).clip(max=1)
        rises = 2 * self.weight * rng.random(len(pre)) * nearness
        driving = Projection.of(
            np.concatenate([pre, pre + len(relays)]),
            np.tile(post, 2),
            np.concatenate([rises, np.zeros(len(pre))]),
            (2 * len(relays), len(others)),
        )
        return Circuit(layout, driving, Projection(world.pre, world.post, w, w, world.shape))


def check_small_world(radius: float, inhibitory: float) -> None:
    """Refuse a radius or a share of inhibitory synapses that makes no sense."""
    if not radius > 0 or not 0 <= inhibitory <= 1:
        raise ValueError(
            f"radius must be positive and inhibitory from 0 to 1, not {radius!r} and "
            f"{inhibitory!r}."
        )


class PassThrough(Wiring):
    """No neurons: the record is the input, with rises as ON and falls as OFF."""

    tag = "pass through"
    has_neurons = False

    def wire(self, inputs: Inputs, space: Space, rng: np.random.Generator) -> Circuit:
        """Relays alone. The space only names their places."""
        sites = space.take(nearest_neurons(space, inputs.positions, distinct=False))
        site, band, n_relays = np.tile(inputs.place, 2), np.tile(inputs.band, 2), 2 * len(inputs)
        polarity = np.repeat([ON, OFF], len(inputs))
        return Circuit(
            Layout(sites, site, band, polarity, n_relays, np.eye(len(sites))),
            Projection.none((n_relays, 0)),
            Projection.none((0, 0)),
        )
