"""Players that fix their probes in advance.

The sparse fit keeps a term, of at most 8, only if chi-square would rise by 16 without it. The usual rule,
which drops small coefficients, depends on the units. Whole powers can imitate a fractional one over a short
range, so it reports failure when one free exponent fits as well. Four powers pass through any four settings,
so agreement on such a grid shows nothing either.
"""
