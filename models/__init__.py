"""Neuron and plasticity models as Brian2 equations (data only)."""
