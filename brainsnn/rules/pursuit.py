"""Orthogonal matching pursuit with signs: a few features whose sum follows a linear score."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from .dictionary import Dictionary

_RIDGE = 0.02  # of a feature's variance


class Atom(NamedTuple):
    """One feature of one of several dictionaries, and the sign with which it counts."""

    dictionary: int
    patch: int
    contrast: int
    sign: int

    @property
    def cell(self) -> tuple[int, int]:
        """Its place in the dictionary's tables."""
        return self.patch, self.contrast


def pursue(
    dictionaries: list[Dictionary], targets: list[np.ndarray], signs: list[np.ndarray], most: int
) -> dict[Atom, float]:
    """At most ``most`` atoms, with their least-squares weights, which are not negative.

    ``targets`` holds the score's weights on each dictionary's block. A feature may count only with
    its entry in ``signs``, and never repeats another. All is worked out on covariances, so no trial
    is needed.
    """
    with_score = [d.covariance_with(t) for d, t in zip(dictionaries, targets, strict=True)]
    with_residual = [matrix.copy() for matrix in with_score]
    free_variance = [d.spreads**2 for d in dictionaries]  # what the chosen atoms do not explain
    basis: list[list[np.ndarray]] = [[] for _ in dictionaries]
    atoms: list[Atom] = []
    signs = [
        s * np.outer(d.preferences, [c.preference for c in d.contrasts])
        for s, d in zip(signs, dictionaries, strict=True)
    ]
    for _ in range(most if dictionaries else 0):
        gains = [
            (covariance * sign).clip(min=0)
            * (free > 1e-6 * d.spreads**2)
            / np.sqrt(free + _RIDGE * d.spreads**2)
            for d, covariance, sign, free in zip(
                dictionaries, with_residual, signs, free_variance, strict=True
            )
        ]
        best = int(np.argmax([gain.max() for gain in gains]))
        patch, contrast = map(int, np.unravel_index(gains[best].argmax(), gains[best].shape))
        if gains[best][patch, contrast] <= 0:
            break
        atoms.append(
            atom := Atom(best, patch, contrast, int(np.sign(signs[best][patch, contrast])))
        )
        said = dictionaries[best].places[patch], dictionaries[best].contrasts[contrast]
        for dictionary, sign in zip(dictionaries, signs, strict=True):
            sign[dictionary.repeats(*said)] = 0
        # One step of Gram-Schmidt, on the covariances of all features with the chosen one.
        patches, contrasts = dictionaries[best].covariances
        new = np.outer(patches[patch], contrasts[contrast])
        new -= sum(old * old[atom.cell] for old in basis[best])
        length = np.sqrt(new[atom.cell])
        with_residual[best] -= new / length * with_residual[best][atom.cell] / length
        with_residual[best][atom.cell] = 0
        free_variance[best] = (free_variance[best] - (new / length) ** 2).clip(min=0)
        basis[best].append(new / length)
    if not atoms:
        return {}
    gram = np.array([[_covariance(dictionaries, a, b) for b in atoms] for a in atoms])
    goal = np.array([atom.sign * with_score[atom.dictionary][atom.cell] for atom in atoms])
    root = np.linalg.cholesky(gram + _RIDGE * np.diag(gram.diagonal()))
    return dict(zip(atoms, nnls(root.T, np.linalg.solve(root, goal))[0], strict=True))


def _covariance(dictionaries: list[Dictionary], a: Atom, b: Atom) -> float:
    if a.dictionary != b.dictionary:
        return 0.0
    patches, contrasts = dictionaries[a.dictionary].covariances
    return a.sign * b.sign * patches[a.patch, b.patch] * contrasts[a.contrast, b.contrast]
