"""Randomness from hashes, so that a key gives the same numbers in every process and release."""

import math
import struct
from collections.abc import Iterable, Sequence
from hashlib import blake2b, shake_128
from typing import TypeVar

import numpy as np

from ..equations import Array

_T = TypeVar("_T")
_DOUBLE = struct.Struct("<d")
_TWO_WORDS = struct.Struct("<QQ")


def digest(*parts: str | int | bytes | None) -> bytes:
    """A key that depends on each part and on their order."""
    return blake2b(ascii(parts).encode(), digest_size=16).digest()


def _unit(bits: int) -> float:
    """Map 64 random bits to a number strictly between 0 and 1."""
    return ((bits >> 12) + 0.5) * 2.0**-52


def uniforms(key: bytes, rows: int, columns: int) -> Array:
    """A table of numbers between 0 and 1."""
    words = np.frombuffer(shake_128(key).digest(4 * rows * columns), dtype="<u4")
    return (words.reshape(rows, columns).astype(np.float64) + 0.5) * 2.0**-32


def normal(key: bytes, controls: Iterable[float]) -> float:
    """A standard normal number that is a function of the key and the controls."""
    state = blake2b(key=key, digest_size=16)
    for value in controls:
        state.update(_DOUBLE.pack(value + 0.0))  # -0 + 0 is 0
    radius, angle = _TWO_WORDS.unpack(state.digest())
    return math.sqrt(-2 * math.log(_unit(radius))) * math.cos(math.tau * _unit(angle))


def rounded(value: float, digits: int = 3) -> float:
    """Round to significant digits. Drawn constants are rounded so that no last bit can change a world."""
    return float(f"{value:.{digits}g}")


def rounded_like(value: float, size: float, more_places: int = 0) -> float:
    """Round to the decimal place of the size's first digit, or further. A size of 0 or infinity has none."""
    if not 0 < size < math.inf:
        return value
    return round(value, more_places - math.floor(math.log10(size))) + 0.0  # -0 + 0 is 0


class Dice:
    """A reproducible stream of random draws from a key."""

    def __init__(self, key: bytes) -> None:
        self._state = blake2b(key, digest_size=8)

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        self._state.update(b".")
        return low + (high - low) * _unit(int.from_bytes(self._state.digest(), "little"))

    def log_uniform(self, low: float, high: float) -> float:
        return low * math.exp(self.uniform(0.0, math.log(high / low)))

    def chance(self, probability: float) -> bool:
        return self.uniform() < probability

    def sign(self) -> float:
        return 1.0 if self.chance(0.5) else -1.0

    def between(self, low: int, high: int) -> int:
        """A whole number, either end included."""
        return low + int(self.uniform() * (high - low + 1))

    def pick(self, options: Sequence[_T]) -> _T:
        return options[self.between(0, len(options) - 1)]

    def shuffled(self, items: Iterable[_T]) -> list[_T]:
        return sorted(items, key=lambda _: self.uniform())

    def coefficient(self, size: float, spread: float = 2.0) -> float:
        """A constant of either sign, within a factor of `spread` of the size."""
        return rounded(self.sign() * self.log_uniform(size / spread, size * spread))
