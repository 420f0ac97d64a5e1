"""What a fit's reply says about a form: whether it holds, and what it can do without."""

import math
from dataclasses import dataclass

from scipy.special import chdtri

from ...models import Fit, FittedConstant, Hypothesis
from .forms import FREE_POWER, Proposal, Spelling, Summand, power
from .working import Working, shown

_BAD_LUCK = 0.001
_SIGNIFICANT = 3  # standard errors
_EXACT = 0.99999  # R², where there is no noise to compare with


def misfit_of(fit: Fit) -> float:
    """At most 1 where noise explains the misses."""
    if fit.chi_square is None:
        return math.inf if fit.r2 is None else (1 - fit.r2) / (1 - _EXACT)
    return fit.chi_square / float(chdtri(max(1, fit.dof or 0), _BAD_LUCK))


def _stated(name: str, constant: FittedConstant) -> str:
    error = "(not determined)" if constant.error is None else f"± {constant.error:g}"
    return f"{name} = {shown(constant.value)} {error}"


@dataclass(frozen=True)
class FormReview:
    """A form and its fit. Without a hypothesis, no constants were found."""

    spelling: Spelling
    hypothesis: Hypothesis | None

    @property
    def spare_readings(self) -> int:
        return max(0, self.hypothesis.fit.dof or 0) if self.hypothesis else 0

    @property
    def misfit(self) -> float:
        return misfit_of(self.hypothesis.fit) if self.hypothesis else math.inf

    @property
    def holds(self) -> bool:
        return self.misfit <= 1

    @property
    def words(self) -> str:
        if self.hypothesis is None:
            return "That form could not be fitted."
        if (chi_square := self.hypothesis.fit.chi_square) is None:
            return f"That form {'meets' if self.holds else 'misses'} the readings."
        verdict = "what noise gives" if self.holds else "too large for noise"
        return f"Chi-square {chi_square:g} on {self.spare_readings} degrees of freedom is {verdict}."

    def simpler(self, *, cautiously: bool) -> tuple[Proposal, str]:
        """The form without what the readings do not support, and why. Caution drops one term at most."""
        fitted = self.hypothesis.constants if self.hypothesis else {}
        names, form = self.spelling.coefficients, self.spelling.form

        def strength(term: Summand) -> float:
            value, error = fitted[names[term]].value, fitted[names[term]].error
            return 0.0 if error is None else abs(value) / error if error else math.inf

        weak = [term for term in form if names[term] in fitted and strength(term) < _SIGNIFICANT]
        is_open = any(each.error is None for each in fitted.values())
        # Terms that stand in for each other all look weak, but one of them is needed.
        inputs = [
            {name for term in terms for name, _ in term.factors} for terms in (form, set(form) - set(weak))
        ]
        if weak and (cautiously or is_open or inputs[0] != inputs[1]):
            weak = [min(reversed(weak), key=strength)]
        kept = tuple(term for term in form if term not in weak)
        if weak and {term.output for term in kept} == {term.output for term in form}:
            listed = ", ".join(_stated(names[term], fitted[names[term]]) for term in weak)
            return kept, f"I drop what cannot be told from zero: {listed}."
        return self._with_round_exponents(fitted) if not cautiously else (form, "")

    def _with_round_exponents(self, fitted: dict[str, FittedConstant]) -> tuple[Proposal, str]:
        fixed, reasons = {}, []
        for key, name in self.spelling.inner.items():
            if key[2].pattern == FREE_POWER.pattern and name in fitted:
                working, constant = Working(), fitted[name]
                rounded = working.to_a_tenth(constant.value)
                if not rounded % 0.5 and abs(constant.value - rounded) < _SIGNIFICANT * (constant.error or 0):
                    fixed[key] = power(rounded)
                    reasons.append(f"{_stated(name, constant)} is round within its error: {working.said()}.")
        terms = (
            Summand(output, tuple((name, fixed.get((output, name, curve), curve)) for name, curve in factors))
            for output, factors in self.spelling.form
        )
        return tuple(dict.fromkeys(terms)), " ".join(reasons)
