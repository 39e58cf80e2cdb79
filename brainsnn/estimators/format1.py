"""Import a model file of format 1, which named classes and attributes and left defaults out.

Every default of that format is spelled out here, so later changes of ours do not reach its models.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .. import cube, encoding, readout
from ..cube.layout import OFF, ON
from ..parts import Part
from ..readout.blocks import Block
from ..readout.kronecker import KroneckerDiscriminant, Scatter
from ..readout.stacking import Stacking
from ..readout.sums import SufficientStatistics
from ..space import Space
from ..state import State, unpack
from .base import NeuCube
from .classifier import NeuCubeClassifier
from .frontend import FrontEnd
from .people import Alignment, People
from .regressor import NeuCubeRegressor
from .seen import Seen
from .transformer import NeuCubeTransformer
from .window import Window

_RENAMED = {
    "n_features_in": "n_channels",
    "views": "plan",
    "memory": "statistics",
    "metrics": "discriminants",
    "evidence": "stacking",
}


def convert(tree: Any, arrays: list[np.ndarray]) -> Any:
    """The model that a file's tree and arrays stand for."""

    def make(node: dict[str, Any]) -> Any:
        parameters, fitted = (
            {key: unpack(item, arrays, make) for key, item in node.get(group, {}).items()}
            for group in ("parameters", "fitted")
        )
        if node["type"] in _RECORDS:
            return _RECORDS[node["type"]](**parameters)
        if node["type"] not in _PARTS:
            raise ValueError(f"it names the unknown type {node['type']!r}")
        keys = [name.removesuffix("_") for name in fitted]
        renamed = {_RENAMED.get(k, k): v for k, v in zip(keys, fitted.values(), strict=True)}
        return _PARTS[node["type"]](parameters, renamed)

    return unpack(tree, arrays, make)


def _part(kind: type[Part], parameters: State, fitted: State, **later: Any) -> Any:
    """What is derived, or no longer kept, is left out. ``later`` is what the format lacked."""
    kept = {key: value for key, value in fitted.items() if key in kind.saved}
    return kind.from_state({"parameters": parameters, "fitted": kept and later | kept})


def _given(parameters: State, **defaults: Any) -> State:
    return parameters | {k: v for k, v in defaults.items() if parameters.get(k) is None}


def _filter_bank(parameters: State, fitted: State) -> Any:
    shifts = np.zeros(len(fitted.get("bands", ())), int)
    own = {"rhythms": (4.0, 44.0)} | parameters
    return _part(encoding.FilterBank, own, fitted, shifts=shifts, mains=())


def _band_encoder(parameters: State, fitted: State) -> Any:
    parameters = _given(
        parameters,
        level=0.8,
        filter_bank=encoding.FilterBank(None, (0.3, 30.0), (4.0, 44.0), None, 128.0),
        wave_whitener=encoding.Whitener(0.1),
        rhythm_whitener=encoding.Whitener(0.005),
    )
    return _part(encoding.BandEncoder, parameters | {"rhythm_factor": 1.0}, fitted, channels=None)


def _counts(slow_locality: float) -> State:
    return {
        "n_bins": (96, 12, 4),
        "wave": readout.Shrinkage(1.0, 1 / 16, 2, 0.0, 0.1),
        "slow_wave": readout.Shrinkage(1.0, 1 / 16, 2, slow_locality, 0.1),
        "power": readout.Shrinkage(0.5, 1 / 4, 1, 0.25, 0.1),
        "stacking_shrinkage": 0.2,
    }


def _discriminant(parameters: State, fitted: State) -> Any:
    own = {"per_class": 16, "prune": 0.0, "baseline_prior": 4.0, "others_weight": 20.0}
    if fitted:
        pairs = zip(fitted["discriminants"], fitted["plan"].blocks, strict=True)
        fitted["discriminants"] = [KroneckerDiscriminant(s, c, b.shrinkage) for (s, c), b in pairs]
    return _part(readout.SpikeCountLDA, own | _counts(0.0) | parameters, fitted)


def _regressor(parameters: State, fitted: State) -> Any:
    return _part(readout.TimeResolvedRegressor, {"n_folds": 16} | _counts(3) | parameters, fitted)


def _block(name: str, start: int, shape: tuple[int, int], **shrinkage: Any) -> Block:
    return Block(
        name, start, shape, readout.Shrinkage(**shrinkage, min_ridge=0.1), np.arange(shape[0])
    )


def _plan(
    views: tuple[Block, ...],
    n_bands: int,
    edges: np.ndarray,
    coarse_cuts: np.ndarray,
    power_cuts: np.ndarray,
) -> readout.CountFeatures:
    table = _neurons(views[0].shape[0], n_bands)
    return readout.CountFeatures(views, *table, edges, coarse_cuts, power_cuts)


def _neurons(n_sites: int, n_bands: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Site, band and polarity. With no bands, a site was one neuron."""
    off, band, site = np.indices((2 if n_bands else 1, max(n_bands, 1), n_sites)).reshape(3, -1)
    return site, band, np.where(off, OFF, ON) * bool(n_bands)


def _layout(sites: Space, drive: np.ndarray | None, n_bands: int) -> cube.Layout:
    drive = np.empty((0, 0)) if drive is None else drive
    return cube.Layout(sites, *_neurons(len(sites), n_bands), 0, drive)


def _cube(kind: type[cube.BaseCube], parameters: State, fitted: State) -> Any:
    """Its inputs get their names and bands from the estimator, later."""
    if fitted:
        layout, positions = fitted["layout"], fitted["positions"]
        if "blueprint" not in fitted:
            neuron = cube.Neuron("v : 1", "v > 1", "v = 0")
            synapses = cube.Projection.none((len(layout), 0)), cube.Projection.none((0, 0))
            blueprint = cube.Blueprint(neuron, (), {}, fitted["dt"], *synapses, {}, None)
            fitted |= {"blueprint": blueprint, "n_seen": 0, "pruning": (0, 0), "seed": 0}
        n_lines, n_neurons = fitted["blueprint"].inputs.shape
        places = encoding.Places([""] * len(positions), positions)
        fitted |= {
            "inputs": encoding.Inputs.grid(places, n_lines // 2 // len(positions)),
            "layout": replace(layout, n_relays=len(layout) - n_neurons),
            "classes": [],
            "held_out": [],
        }
    return _part(kind, parameters, fitted)


def _published_cube(parameters: State, fitted: State) -> Any:
    own = {"wiring": cube.SmallWorld(2.5, 0.1, 0.2, 0.5), "schedule": cube.Schedule(None, None)}
    return _cube(cube.Cube, own | parameters, fitted)


def _band_cube(parameters: State, fitted: State) -> Any:
    own = {
        "neuron": "lif_fast",
        "plasticity": ("homeostasis", "stdp_recurrent"),
        "wiring": cube.Columns(None, 0.05, False, 8, 0.6, 25.0, 1.5, 0.5),
        "schedule": cube.Schedule(6_000, 2),
        "usual_step": 1 / 128,
    }
    return _cube(cube.BandCube, own | parameters, fitted)


def _people(
    alignments: tuple[FrontEnd, ...],
    owners: tuple[str | None, ...],
    labelled: tuple[bool, ...],
    separate: bool,
    adapted: int | None,
    unnamed: int | None,
) -> People:
    each = zip(alignments, owners, labelled, strict=True)
    return People(tuple(Alignment(*own) for own in each), separate, adapted, unnamed)


def _statistics(neuron_sums: np.ndarray, noise: tuple, **same: Any) -> SufficientStatistics:
    return SufficientStatistics(part_sums=neuron_sums, scatters=noise, **same)


def _estimator(kind: type[NeuCube], parameters: State, fitted: State) -> NeuCube:
    direct = {"direct": kind is NeuCubeRegressor}
    parameters = _given(parameters, encoder=_band_encoder({}, {}), cube=_band_cube(direct, {}))
    if "readout" in parameters:
        default = _regressor if kind is NeuCubeRegressor else _discriminant
        parameters = _given(parameters, readout=default({}, {}))
    wired, encoder = fitted["cube"], fitted["people"].alignments[0].front_end.encoder
    channels = encoding.Places(fitted["window"].ch_names, wired.inputs_.positions)
    wired.inputs_ = encoder.inputs(channels, len(wired.inputs_))
    if wired.blueprint_.supervised:
        wired.classes_ = fitted.get("classes", np.empty(0)).tolist()
    later: State = dict.fromkeys(["novelty", "coincidences", "unaligned"])
    later |= {"planner": _planner(fitted), "stranger_sums": np.zeros(2)}
    later = {key: value for key, value in later.items() if key in kind.saved}
    return _part(kind, parameters | {"head": False}, fitted, **later)


def _planner(fitted: State) -> readout.FoldPlanner:
    """Each part of the sums was a fold."""
    sums = getattr(fitted.get("readout"), "statistics_", None)
    if sums is None:
        return readout.FoldPlanner()
    counts, n_folds = sums.counts.sum(axis=0), min(fitted["readout"].per_class or 16, 16)
    filled = counts @ (np.arange(counts.shape[1])[:, None] % n_folds == np.arange(n_folds))
    return readout.FoldPlanner(n_folds, dict(zip(sums.classes.tolist(), filled, strict=True)))


_RECORDS: dict[str, Callable[..., Any]] = {
    "Alignment": lambda encoder, sizes: FrontEnd(encoder, sizes * [1 / 30, 1, 30]),
    "Blueprint": cube.Blueprint,
    "Evidence": lambda gains, middles: Stacking(gains, middles, 0 * gains[0, 0], 0 * gains[..., 0]),
    "Layout": _layout,
    "Memory": _statistics,
    "Metric": lambda sites, columns, **_: (sites, columns),
    "Neuron": cube.Neuron,
    "Noise": Scatter,
    "People": _people,
    "Plasticity": cube.Plasticity,
    "Projection": cube.Projection,
    "Seen": lambda bits: Seen(bloom=bits),
    "Space": Space,
    "View": _block,
    "Views": _plan,
    "Window": Window,
}
_PARTS: dict[str, Callable[[State, State], Any]] = {
    "BSA": partial(_part, encoding.BSA),
    "BandCube": _band_cube,
    "BandEncoder": _band_encoder,
    "Cube": _published_cube,
    "DeSNN": partial(_part, readout.DeSNN),
    "DeSNNRegressor": partial(_part, readout.DeSNNRegressor),
    "FilterBank": _filter_bank,
    "MovingWindow": partial(_part, encoding.MovingWindow),
    "NeuCubeClassifier": partial(_estimator, NeuCubeClassifier),
    "NeuCubeRegressor": partial(_estimator, NeuCubeRegressor),
    "NeuCubeTransformer": partial(_estimator, NeuCubeTransformer),
    "NoCube": partial(_cube, cube.NoCube),
    "StepForward": partial(_part, encoding.StepForward),
    "TBR": partial(_part, encoding.TBR),
    "TimeResolvedDeSNN": _discriminant,
    "TimeResolvedRegressor": _regressor,
    "Whitener": partial(_part, encoding.Whitener),
}
