"""How a cap's channels vary together: to find an electrode that fails, and to stand in for it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..state import Saved
from .whitening import robust_covariance

_SLOW = (1, 2)  # Hz; below the rhythms, the edges of ranges that share a covariance
_TELLING = (4, 45)  # Hz; the range in which gain and faults are judged, clear of drift and hum
_FLAT = 1e-3  # of the usual power
_LEAST_LIMIT, _MARGIN = 9.0, 2.25  # in power: 3 times the usual size, and 1.5 times the rare one
_RIDGE = 1e-4
_HARMLESS = 0.01  # of a channel's power: the rest is not expected to predict it more closely


@dataclass(frozen=True, eq=False)
class ChannelModel(Saved):
    """A Gaussian model of the cosine coefficients of one person's channels, at their usual gain.

    Attributes
    ----------
    cuts : ndarray of int, shape (n_groups + 1,)
        The edges of the groups of coefficients.
    covariances : ndarray, shape (n_groups, n_channels, n_channels)
        Of coefficients that are divided by ``profile``.
    profile, emphasis : ndarray, shape (n_coefficients,)
        Their usual size, and their weight in judging gain and faults.
    usual : ndarray, shape (n_channels, n_channels)
        The covariance with that emphasis.
    limits : ndarray, shape (n_channels + 1,)
        The multiple of its usual power beyond which a channel, or last the reference, has failed.
    """

    tag = "channel model"

    cuts: np.ndarray
    covariances: np.ndarray
    profile: np.ndarray
    emphasis: np.ndarray
    usual: np.ndarray
    limits: np.ndarray

    @staticmethod
    def fit(spectra: np.ndarray, frequencies: np.ndarray, bands: np.ndarray) -> ChannelModel:
        """From trials (n_trials, n_channels, n_coefficients), with no limits yet."""
        telling = (_TELLING[0] <= frequencies) & (frequencies <= _TELLING[1])
        emphasis = (frequencies * (telling | ~telling.any()) / _TELLING[1]).astype(np.float32)
        powers = np.square(spectra) @ np.square(emphasis)
        usual = np.median(powers, axis=0)
        gains = np.median((powers / usual.clip(min=1e-30))[:, usual > 0], axis=1)
        spectra = spectra[gains > 0] / np.sqrt(gains[gains > 0])[:, None, None]
        profile = np.sqrt(uniform_filter1d(np.median(np.square(spectra).mean(axis=1), axis=0), 3))
        profile = np.nan_to_num(profile).clip(min=1e-12)
        edges = np.searchsorted(frequencies, [*_SLOW, *bands[1:].flat])
        cuts = np.unique(np.r_[0, edges, len(frequencies)])
        covariances = [
            robust_covariance(spectra[..., a:b] / profile[a:b]) for a, b in pairwise(cuts)
        ]
        return ChannelModel(
            cuts,
            np.array(covariances, np.float32),
            profile,
            emphasis,
            robust_covariance(spectra * emphasis) * len(emphasis),
            np.full(spectra.shape[1] + 1, _LEAST_LIMIT),
        )

    def widened(self, excess: np.ndarray) -> ChannelModel:
        """With limits that allow for what these trials show, (n_trials, n_channels + 1)."""
        rare = np.quantile(excess, 0.95, axis=0, method="lower")
        return replace(self, limits=np.maximum(self.limits, _MARGIN * rare))

    @staticmethod
    def pooled(models: list[ChannelModel]) -> ChannelModel:
        """That of an average person, among those whose groups are the first's."""
        models = [model for model in models if np.array_equal(model.cuts, models[0].cuts)]
        means = {
            name: np.mean([getattr(model, name) for model in models], axis=0)
            for name in ("covariances", "profile", "usual", "limits")
        }
        return replace(models[0], **means)


class Observer:
    """Estimates a `ChannelModel`'s channels from those that a cap records, and that work.

    Parameters
    ----------
    model : ChannelModel
    mixing, error : ndarray, shapes (n_recorded, n_channels) and (n_recorded, n_recorded)
        The recorded channels are this mixture of the model's, plus noise with this covariance, as a
        share of a channel's variance.
    reference : ndarray, shape (n_recorded,)
        The pattern of a signal that all recorded channels share.
    n_known : int
        The number of coefficients that the cap's sampling rate can hold.
    """

    def __init__(
        self,
        model: ChannelModel,
        mixing: np.ndarray,
        error: np.ndarray,
        reference: np.ndarray,
        n_known: int,
    ) -> None:
        self.model, self.mixing, self.error, self.n_known = model, mixing, error, n_known
        self._directions = np.column_stack([np.eye(len(mixing)), reference])
        expected = self._recorded(model.usual)
        self._powers, self._precision = expected.diagonal(), _inverse(expected, _HARMLESS)
        self._heard = self._powers > 1e-9 * self._powers.max()
        self._limits = model.limits[[*np.abs(mixing).argmax(axis=1), -1]]
        self._telling = slice(*np.flatnonzero(model.emphasis)[[0, -1]] + [0, 1])
        self._fillings: dict[tuple[int, ...], tuple[np.ndarray, np.ndarray | None]] = {}

    def _recorded(self, covariance: np.ndarray) -> np.ndarray:
        return self.mixing @ covariance @ self.mixing.T + covariance.diagonal().mean() * self.error

    def _measure(self, spectrum: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """The weighted coefficients, each channel's power ratio, which are live, and the gain²."""
        weighted = spectrum[:, self._telling] * self.model.emphasis[self._telling]
        ratios = np.vecdot(weighted, weighted) / np.where(self._heard, self._powers, np.inf)
        live = ratios > 0
        live &= ratios > _FLAT * _lower_median(ratios[live])
        return weighted, ratios, live, _lower_median(ratios[live])

    def _innovations(self, weighted: np.ndarray, precision: np.ndarray) -> np.ndarray:
        """For each channel and the reference, the power ratio of what the rest cannot predict."""
        filters = self._directions.T @ precision
        variances, residuals = np.vecdot(filters, self._directions.T), filters @ weighted
        usable = variances > 1e-9 * np.vecdot(
            self._directions.T @ self._precision, self._directions.T
        )
        return np.vecdot(residuals, residuals) / np.where(usable, variances, np.inf)

    def excess(self, spectrum: np.ndarray) -> np.ndarray:
        """What `ChannelModel.limits` are compared with, (n_recorded + 1,)."""
        weighted, ratios, _, power = self._measure(spectrum)
        innovations = self._innovations(weighted, self._precision)
        return np.maximum(innovations, np.append(ratios, 0)) / (power or np.inf)

    def examine(self, spectrum: np.ndarray) -> tuple[float, tuple[int, ...]]:
        """A trial's gain, 0 if it is flat, and its failed channels; the last is the reference."""
        weighted, ratios, live, power = self._measure(spectrum)
        live &= ratios <= self._limits[:-1] * power
        if not live.any():
            return 0.0, tuple(range(len(live)))
        gain, plain = float(np.sqrt(np.median(ratios[live]))), np.flatnonzero(self._heard & ~live)
        failed, precision = plain.tolist(), self._without(self._precision, plain)
        for _ in range(2 + len(live) // 8):
            excess = self._innovations(weighted, precision) / (self._limits * power)
            if excess.max() <= 1:
                return gain, tuple(sorted(failed))
            failed.append(int(excess.argmax()))
            precision = self._without(precision, failed[-1:])
        return gain, tuple(plain.tolist())  # so many at once are no fault of single electrodes

    def _without(self, precision: np.ndarray, failed: np.ndarray | list[int]) -> np.ndarray:
        """The precision if any amount of noise may lie along those directions."""
        if not len(failed):
            return precision
        along = precision @ self._directions[:, failed]
        inner = np.linalg.pinv(self._directions[:, failed].T @ along, 1e-12, hermitian=True)
        return precision - along @ inner @ along.T

    def _filling(self, failed: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray | None]:
        """For each group, the regression on the recorded channels, and a root of what is left."""
        if failed not in self._fillings:
            covariances = self.model.covariances.astype(float)
            precisions = [
                self._without(_inverse(self._recorded(c)), list(failed)) for c in covariances
            ]
            slopes = covariances @ self.mixing.T @ np.array(precisions)
            left = covariances - slopes @ self.mixing @ covariances
            values, vectors = np.linalg.eigh(left)
            roots = vectors * np.sqrt(values.clip(min=0))[:, None] @ vectors.swapaxes(1, 2)
            whole = (values[:, -1] < 10 * _RIDGE * covariances.diagonal(0, 1, 2).mean(axis=1)).all()
            if len(self._fillings) > 16:
                self._fillings.clear()
            self._fillings[failed] = slopes, None if whole and not failed else roots
        return self._fillings[failed]

    def complete(self, spectrum: np.ndarray, failed: tuple[int, ...], draw: int) -> np.ndarray:
        """The model's channels, drawn at random as far as the recorded ones leave them open.

        The draws are seeded, and those numbered 2k and 2k + 1 are each other's mirror image.
        """
        model, (slopes, roots) = self.model, self._filling(failed)
        shape = (slopes.shape[1], len(model.profile))
        # Signs have just the expected power; a chance excess would be the same in every trial.
        signs = np.random.default_rng(draw // 2).choice([-1, 1], shape)
        noise = signs * model.profile * (-1) ** draw
        whole = np.empty(shape, np.float32)
        for group, (a, b) in enumerate(pairwise(model.cuts)):
            known = np.clip(self.n_known, a, b)
            whole[:, a:known] = slopes[group] @ spectrum[:, a:known]
            if roots is not None:
                whole[:, a:known] += roots[group] @ noise[:, a:known]
            if known < b:
                values, vectors = np.linalg.eigh(model.covariances[group])
                whole[:, known:b] = vectors * np.sqrt(values.clip(min=0)) @ noise[:, known:b]
        return whole

    def is_whole(self, failed: tuple[int, ...]) -> bool:
        """Whether the recorded channels leave nothing open."""
        return self.n_known >= len(self.model.profile) and self._filling(failed)[1] is None


def _lower_median(values: np.ndarray) -> float:
    return float(np.sort(values)[(len(values) - 1) // 2]) if len(values) else 0.0


def _inverse(covariance: np.ndarray, ridge: float = _RIDGE) -> np.ndarray:
    """With a ridge, since an average reference or a flat channel makes it singular."""
    sizes = covariance.diagonal()
    return np.linalg.inv(covariance + ridge * np.diag(sizes + 1e-3 * sizes.mean() + 1e-30))
