"""Estimates with 95% confidence intervals. Each value is one world's, and worlds are independent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

import numpy as np
from scipy.special import betaincinv

from ..equations import Array

_QUANTILE = 0.975  # The upper end of a two-sided 95% interval.
_Z = NormalDist().inv_cdf(_QUANTILE)


@dataclass(frozen=True)
class Estimate:
    """A mean over worlds. One world gives no interval."""

    mean: float
    low: float | None
    high: float | None


def _lower_bound(strata: Sequence[Array], floor: float, extended: int) -> float:
    """The bound of `stratified_interval` if the stratum `extended` gets the value at the floor."""
    samples = [np.append(each, floor) if at == extended else each for at, each in enumerate(strata)]
    # These are the moments of a mean whose weights have a flat Dirichlet distribution.
    mean = fmean(each.mean() for each in samples)
    variance = sum(each.var() / (len(each) + 1) for each in samples) / len(samples) ** 2
    width = fmean(each.max() for each in samples) - floor
    if not (width > 0 and variance > 0):
        return mean
    share = (mean - floor) / width
    size = share * (1 - share) * width**2 / variance - 1
    return floor + width * float(betaincinv(share * size, (1 - share) * size, 1 - _QUANTILE))


def stratified_interval(strata: Sequence[Sequence[float]], floor: float = 0.0) -> Estimate:
    """The mean of the strata's means, for values from `floor` to 1.

    The interval is Gaffke's: a Bayesian bootstrap of the values and one more at the far end of their range.
    That one stands for what a small sample may have missed, so equal values still leave doubt.
    A beta distribution stands in for the bootstrap's. Values of 0 and 1 get Clopper and Pearson's interval.
    """
    mean, arrays = fmean(map(fmean, strata)), [np.array(each, dtype=float) for each in strata]
    if min(map(len, strata)) == 1:
        return Estimate(mean, None, None)
    low = min(_lower_bound(arrays, floor, at) for at in range(len(arrays)))
    high = -min(_lower_bound([-each for each in arrays], -1.0, at) for at in range(len(arrays)))
    return Estimate(mean, min(low, mean), max(high, mean))


def mean_interval(values: Sequence[float], floor: float = 0.0) -> Estimate:
    """The mean of values from `floor` to 1, with the interval of `stratified_interval`."""
    return stratified_interval([values], floor)


def share_interval(values: Sequence[float]) -> Estimate:
    """Wilson's score interval for a proportion, which stays wide when every episode went the same way."""
    share, count = fmean(values), len(values)
    if count == 1:
        return Estimate(share, None, None)
    shrinkage = _Z**2 / count
    centre = (share + shrinkage / 2) / (1 + shrinkage)
    margin = math.sqrt(shrinkage * share * (1 - share) + shrinkage**2 / 4) / (1 + shrinkage)
    return Estimate(share, min(share, max(0.0, centre - margin)), max(share, min(1.0, centre + margin)))


def share_difference(gains: Sequence[float]) -> Estimate:
    """Bonett and Price's interval for paired shares, which adds one pair that goes each way."""
    mean, count = fmean(gains), len(gains) + 2
    if len(gains) == 1:
        return Estimate(mean, None, None)
    centre, changed = sum(gains) / count, (sum(map(abs, gains)) + 2) / count
    margin = _Z * math.sqrt((changed - centre**2) / count)
    return Estimate(mean, max(-1.0, centre - margin), min(1.0, centre + margin))


def pass_at(k: int, attempts: Sequence[bool]) -> float:
    """The unbiased estimate of pass@k: the share of all k-subsets of the attempts that hold a success."""
    return 1 - math.comb(attempts.count(False), k) / math.comb(len(attempts), k)
