"""The figures of a model, and of its change between stages."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .. import analysis, viz
from ..estimators import NeuCube, NeuCubeClassifier
from ..evaluation import TransferStudy
from ..io.caps import by_cap, for_model
from ..scoring import as_ids
from ..trials import Trials
from .blocks import Block, Picture, Text

_SAMPLE = 24  # trials, which is enough for mean rates
_MOST_CLASSES = 8
_MOST_MAPPED = 4  # classes
_FEWEST_TO_MAP = 8  # channels
_MOST_CHANNELS = 256  # beyond this, a network of all channels is slow and cannot be read


def _has_rates(model: NeuCube) -> bool:
    """Whether it stores the rates of a few classes."""
    if not (isinstance(model, NeuCubeClassifier) and model.readout_.gives_rules):
        return False
    return 1 < len(model.readout_.classes_) <= _MOST_CLASSES


def where_and_when(model: NeuCube, trials: Trials | None) -> Iterator[Block]:
    """Maps of the classes, if the model has a head and the trials have its classes."""
    if not isinstance(model, NeuCubeClassifier) or trials is None or trials.y is None:
        return
    classes, inputs = np.unique(trials.y).tolist(), model.cube_.inputs_
    located = inputs.cap is not None and inputs.bands is not None and len(inputs.bands) > 1
    if not (located and len(inputs.places) >= _FEWEST_TO_MAP and 1 < len(classes) <= _MOST_MAPPED):
        return
    maps = model.maps(for_model(trials))
    yield Text(
        "These maps show where, when and in which band the trials of a class differ most from the "
        "others, through a model of the head. They are not tested, and noise too has a greatest "
        "difference: trust those that the rules bear out.",
        "aside",
    )
    for label in classes[: 1 if len(classes) == 2 else None]:
        for kind, name in (("power", "power"), ("wave", "mean waveform")):
            caption = f"The {name} of “{label}” against the other trials."
            yield Picture.of(caption, viz.plot_differences, maps, label, kind)


def model_figures(model: NeuCube, trials: Trials | None, untested: bool) -> Iterator[Block]:
    """From the signal to the cube's spikes; with ``untested``, on to rates and connections."""
    yield Text("These show the model's neurons. They do not locate sources in a brain.", "aside")
    if trials is not None:
        yield from _responses(model, trials, untested)
    if not untested:
        return
    if _has_rates(model):
        caption = (
            "How each class's firing in the training trials differs from the mean of all classes. "
            "These differences are not tested."
        )
        yield Picture.of(caption, viz.plot_rates, model, contrast=True)
    if model.cube_.n_neurons:
        caption = "The cube and its strongest synapses, whose weights started at random."
        yield Picture.of(caption, viz.plot_connections, model)
        caption = "The synapses that learning changed most."
        yield Picture.of(caption, viz.plot_connections, model, since="initial")
        if len(model.cube_.positions_) <= _MOST_CHANNELS:
            network = analysis.interaction_network(analysis.weight_graph(model))
            caption = (
                "The feature interaction network: the summed weights between the clusters of "
                "neurons around each two inputs. The wiring links neighbours whatever the data, "
                "and learning leaves weak edges by chance. No edge is tested."
            )
            yield Picture.of(caption, viz.plot_interactions, network, model)


def _responses(model: NeuCube, trials: Trials, untested: bool) -> Iterator[Block]:
    sample = by_cap(trials[:: -(-len(trials) // _SAMPLE)])[0]
    ids = [
        who if who in model.people_.ids else None for who in as_ids(sample.subjects, len(sample))
    ]
    sample = replace(sample, subjects=None)
    first = "the first trial" + ("" if sample.y is None else f" ({sample.y[0]})")
    caption = f"The first channel of {first}, and the spikes that encode it."
    yield Picture.of(caption, viz.plot_encoding, model, sample, subject=ids[0])
    if not model.cube_.n_neurons:
        return
    record = model.simulate(sample, ids)
    yield Picture.of(f"The cube's spikes in {first}.", viz.plot_raster, model, record)
    if not untested:
        return
    caption = "Three neurons in that trial, which fire from rarely to often."
    yield Picture.of(caption, viz.plot_membrane, model, sample, subject=ids[0])
    caption = f"The mean firing rate at each place, over {len(sample)} trials."
    yield Picture.of(caption, viz.plot_map, model, analysis.activation(model, record))


def study_figures(study: TransferStudy) -> Iterator[Block]:
    """How the cube changed in the last stage of the first repeat, and what pruning leaves."""
    staged = {
        scheme: (models[len(study.tasks) - 1], models[len(study.tasks)])
        for scheme, models in study.snapshots.items()
        if scheme.startswith("TrSNN")
    }
    if not staged:
        return
    scheme, (before, after) = next(iter(staged.items()))
    pruned = [name for name in staged if "CP" in name and name != scheme][:1]
    caption = "What learning left in the recurrent weights"
    caption += ", without and with pruning" if pruned else ""
    compared = {name: staged[name][1] for name in (scheme, *pruned)}
    yield Picture.of(f"{caption}.", viz.plot_weights, compared, learned=True)
    yield Picture.of(f"{scheme} after the last stage.", viz.plot_connections, after)
    when = f"of {scheme} in the last stage, which added “{study.tasks[-1]}”."
    yield Picture.of(f"The change in the weights {when}", viz.plot_connections, after, since=before)
    if len(after.cube_.positions_) <= _MOST_CHANNELS:
        change = analysis.interaction_change(
            analysis.weight_graph(before), analysis.weight_graph(after)
        )
        caption = f"The change in the feature interaction network {when}"
        yield Picture.of(caption, viz.plot_interactions, change, after)
    if after.readout_.gives_rules:
        yield Picture.of(f"The change in stored rates {when}", viz.plot_rate_change, before, after)
