"""A claim, a world and the log to a grade. Pure functions."""

from .accuracy import Measurement, measure
from .claim import NO_CLAIM, Claim, Evidence, Statement
from .rubric import Grade, grade
from .summary import summarise

__all__ = [
    "NO_CLAIM",
    "Claim",
    "Evidence",
    "Grade",
    "Measurement",
    "Statement",
    "grade",
    "measure",
    "summarise",
]
