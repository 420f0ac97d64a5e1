"""Prints what `replay --explain` adds: an episode's claim, what its readings support, and the baselines."""

import math

from ..models import Result
from ..systems.evidence import Support
from ..universes import Registry
from .support import baselines_on, is_graded_beyond, readings_support
from .tables import Table, one_line, print_table
from .transcripts import Transcript

_MAX_DIGITS = 15  # A float holds no more.


def _with_error(value: float, error: float) -> str:
    """Write `value ± error`, with two digits of the error and the value to the same decimal place."""
    if not 0 < error < math.inf or not math.isfinite(value):
        return f"{value:.4g} ± {'∞' if error else 0}"
    digits = math.floor(math.log10(max(abs(value), error))) - math.floor(math.log10(error)) + 2
    numbers = f"{value:#.{min(digits, _MAX_DIGITS)}g}", f"{error:#.2g}"
    return " ± ".join(each.rstrip(".") for each in numbers)


def _percent(error: float | None) -> str:
    if error is None:
        return "not finite"
    return f"{error:.2%}" if error < 100 else "over 10,000%"


def _support_lines(support: Support | None, error: str) -> list[str]:
    if support is None:
        return []
    if support.undetermined:
        conclusion = f"The readings do not determine {', '.join(support.undetermined)}."
    else:
        conclusion = f"That fit would {'' if support.would_recover else 'not '}have recovered the law."
    details = [
        *(f"{output} = {text}" for output, text in support.form.items()),
        *(f"{name} = {_with_error(each, support.errors[name])}" for name, each in support.constants.items()),
        f"chi-square {support.chi_square:.1f} on {max(0, support.dof)} degrees of freedom",
        f"held out: R² {support.r2:.4f}, {error} {_percent(support.extrapolation_error)}",
        conclusion,
    ]
    return ["What the readings support, given the law's form:", *(f"  {line}" for line in details)]


def _row(transcript: Transcript) -> list[str]:
    result, verdict = transcript.result, transcript.verdict
    if result is None:
        return [transcript.agent, "-", "-", "-", "-", transcript.outage or ""]
    figures = f"{result.score:.3f}", "yes" if result.recovered else "no", _percent(result.extrapolation_error)
    return [transcript.agent, *figures, str(result.experiments), verdict.reason if verdict else ""]


def print_explanation(transcript: Transcript, result: Result, registry: Registry) -> None:
    """Explain a transcript that replays. `result` is the replay's, so that all scores share today's rules."""
    lines = [f"Claim: {output} = {text}" for output, text in result.claim.items()] or ["Claim: none"]
    world = registry.world(transcript.resolved_options)
    if registry.fingerprint is None:
        lines += [f"Law:   {left} = {right}" for left, right in world.law.written(world.names).items()]
    if not transcript.experiments:
        lines.append("The agent took no readings, so they support nothing.")
    replayed = transcript.model_copy(update={"agent": f"{transcript.agent} (replayed)", "result": result})
    error = "extrapolation error" if is_graded_beyond(replayed) else "held-out error"
    for line in lines + _support_lines(readings_support(transcript, registry), error):
        print(one_line(line))
    header = ["agent", "score", "recovered", error, "probes", "its own account"]
    rows = [_row(each) for each in (replayed, *baselines_on(transcript, registry))]
    print_table(Table("Beside the baselines on the same world", header, rows))
