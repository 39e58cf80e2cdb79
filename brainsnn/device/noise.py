"""Seed kernels from NumPy's generator, which is what Brian2's own noise comes from."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

# What a step adds to the seed, as in random.h.
_PER_STEP = 0xD1342543DE82EF95


def _numpy_state() -> Any:
    _, words, position, *_ = np.random.get_state()  # noqa: NPY002
    return words.tobytes(), position  # type: ignore[attr-defined]


class Noise(NamedTuple):
    """The `seed` of the next step. It holds while NumPy's generator is as it was `when` that was
    drawn, so that two runs in a row have the noise of one long one."""

    seed: int = 0
    when: Any = None

    def take(self, first: int, end: int) -> tuple[int, Noise]:
        """A kernel's seed for the steps from `first` to `end`, and the noise after them."""
        seed, when = self
        if when != _numpy_state():
            seed = int(np.random.randint(2**64, dtype=np.uint64))  # noqa: NPY002
            when = _numpy_state()
        at_zero = (seed - first * _PER_STEP) % 2**64
        return at_zero, Noise(at_zero + end * _PER_STEP, when)
