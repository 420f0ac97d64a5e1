"""Tables of real measurements. An experiment returns a row, and a claim is graded on held-out rows."""

from .kind import TABLE

__all__ = ["TABLE"]
