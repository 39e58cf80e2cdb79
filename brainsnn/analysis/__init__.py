"""Clusters, interactions, routes and activation of a fitted cube."""

from .activation import activation, activation_by_area, activation_over_time, by_place
from .clusters import input_clusters, interaction_change, interaction_network
from .connections import learned_connections
from .dynamics import NeuronTrace, Probe
from .graph import CubeGraph, strongest_synapses, traffic_graph, weight_graph
from .probing import CubeProbe
from .routes import gradient_routes, routes_from

__all__ = [
    "CubeGraph",
    "CubeProbe",
    "NeuronTrace",
    "Probe",
    "activation",
    "activation_by_area",
    "activation_over_time",
    "by_place",
    "gradient_routes",
    "input_clusters",
    "interaction_change",
    "interaction_network",
    "learned_connections",
    "routes_from",
    "strongest_synapses",
    "traffic_graph",
    "weight_graph",
]
