"""The `message` of a reply: what a step did, in words."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from ..actions.notes import NoteReading
from ..systems import Apparatus, Instrument, Log
from ..systems.dice import rounded_like
from ..systems.evidence import Statement

START = "Run experiments to find the hidden law, then submit it."
PASSIVE_START = "Find the hidden law from these readings, then submit it."
_MOST_LISTED = 4
_LONGEST_QUOTE = 60
_LONG_FIT = 300  # The message abridges a fit whose equations have more characters than this.
_WELL_DETERMINED = 0.05  # An abridged fit lists only errors over this share of their constant.
_COARSEST_DIGIT = 1 / 3  # In standard deviations. Rounding to it adds under 1% to the noise's variance.
_NOTICEABLE = 3.0  # A residual of more standard deviations than this is listed.


def _settings(apparatus: Apparatus, probe: Mapping[str, float]) -> str:
    names = apparatus.kind.setting_names(apparatus)
    return ", ".join(f"{name} = {probe[name]:.12g}" for name in names if name in probe) or "no setting"


def _numbers(rows: Sequence[int]) -> str:
    """Rows of the log by their experiments' numbers, with long runs as ranges."""
    runs = [
        [row + 1 for _, row in run] for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0])
    ]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)


def _shortened(instrument: Instrument, value: float) -> float:
    """A reading without the digits that its noise hides."""
    if instrument.is_saturated(value):
        return value
    return rounded_like(value, _COARSEST_DIGIT * instrument.deviation(value))


def _values(
    apparatus: Apparatus, instrument: Instrument, probe: Mapping[str, float], reading: Sequence[float]
) -> str:
    """One experiment's values, with a mark if the sensor was saturated."""
    # A series has many values, so its spare digits would cost many tokens.
    has_series = max(apparatus.kind.sample_counts(apparatus, probe)) > 1
    shown = [_shortened(instrument, each) for each in reading] if has_series else reading
    text = apparatus.kind.reading_message(apparatus, probe, shown)
    if not (ends := sorted(set(filter(instrument.is_saturated, reading)))):
        return text
    return f"{text} (saturated{' at ' + ' and '.join(map(repr, ends)) if len(reading) > 1 else ''})"


def reading_message(
    apparatus: Apparatus, instrument: Instrument, probe: Mapping[str, float], reading: Sequence[float]
) -> str:
    """One experiment's reading, with its settings if they may not be those that were asked for."""
    text = _values(apparatus, instrument, probe, reading)
    return f"At {_settings(apparatus, probe)}: {text}" if apparatus.kind.substitutes_probes else text


def batch_message(
    apparatus: Apparatus,
    instrument: Instrument,
    probes: Sequence[Mapping[str, float]],
    readings: Sequence[Sequence[float]],
    taken: int,
) -> str:
    """One line for each experiment. They are numbered on from the `taken` ones, as fits name them."""
    pairs = zip(probes, readings, strict=True)
    return "\n".join(
        f"{number}) {reading_message(apparatus, instrument, *pair)}"
        for number, pair in enumerate(pairs, taken + 1)
    )


def given_message(apparatus: Apparatus, instrument: Instrument, log: Log) -> str:
    """The readings of a passive episode."""
    pairs = zip(*log, strict=True)
    return "\n".join(
        f"{_settings(apparatus, probe)}: {_values(apparatus, instrument, probe, values)}"
        for probe, values in pairs
    )


def _read_as(shown: Mapping[str, Any]) -> str:
    return " and ".join(text for text in (shown["read_as"], shown["read_as_secondary"]) if text)


def _is_long_fit(shown: Mapping[str, Any]) -> bool:
    return bool(shown.get("constants")) and len(_read_as(shown)) > _LONG_FIT


def hypothesis_message(shown: dict[str, Any]) -> str:
    """Say how a hypothesis was read and how well it fits. `shown` is its entry in the observation."""
    fit = shown["fit"]
    if not fit["readings"]:
        verdict = f"There are no {'unsaturated ' if 'saturated' in fit else ''}readings to test it on yet."
    elif fit["rmse"] is None:
        verdict = "It is not finite at some of your readings."
    else:
        r2 = "" if fit["r2"] is None else f", R² {fit['r2']:g}"
        named = shown.get("experiments")
        which = f"experiment {_numbers([number - 1 for number in named])}" if named else "your readings"
        verdict = f"On {which}: RMS error {fit['rmse']:.3g}{r2}."
    stated = "recorded" if _is_long_fit(shown) else f"read as {_read_as(shown)}"
    return f"Hypothesis {shown['id']} is {stated}. {verdict}"


def _residual(apparatus: Apparatus, miss: Mapping[str, Any], probe: Mapping[str, float]) -> str:
    size = "not finite" if miss["residual"] is None else f"{miss['residual']:+g}"
    sigmas = "" if miss["sigmas"] is None else f" ({abs(miss['sigmas']):.3g}σ)"
    output = f" in {miss['output']}" if len(apparatus.outputs) > 1 else ""
    counts = apparatus.kind.sample_counts(apparatus, probe)
    is_series = counts[apparatus.names.outputs.index(miss["output"])] > 1
    sample = f", sample {miss['sample'] + 1}," if is_series else ""
    return f"{size}{sigmas}{output}{sample} at {_settings(apparatus, probe)}"


def _constant(name: str, value: float, error: float | None, is_abridged: bool) -> str:
    stated = f"{name} = {value:.12g}"
    if error is None:
        return f"{stated} (not determined)"
    return stated if is_abridged and error <= _WELL_DETERMINED * abs(value) else f"{stated} ± {error:g}"


def _constants(shown: Mapping[str, Any]) -> str:
    is_abridged = _is_long_fit(shown)
    stated = ", ".join(
        _constant(name, each["value"], each["error"], is_abridged)
        for name, each in shown["constants"].items()
    )
    if is_abridged:
        stated += f" (errors within {_WELL_DETERMINED:.0%} are not listed)"
    if shown.get("converged", True):
        return f" Fitted {stated}."
    return f" The fit did not converge: it stopped at {stated}. Try other guesses or fewer constants."


def _left_out(instrument: Instrument, shown: Mapping[str, Any]) -> str:
    """What the figures do not count, and the chi-square with it."""
    fit, wild, text = shown["fit"], shown.get("glitches"), ""
    if wild and not instrument.facts.get("glitches"):
        text = f" The constants were fitted without wild values of experiment {_numbers(wild)}."
        if fit.get("clean_chi_square") is not None:
            text += f" Without those, chi-square is {fit['clean_chi_square']:g}."
        wild = None
    kinds = {"wild": wild, "saturated": fit.get("saturated")}
    if parts := [f"{kind} values of experiment {_numbers(rows)}" for kind, rows in kinds.items() if rows]:
        text += f" These figures leave out {' and '.join(parts)}."
    if fit.get("chi_square_of_all") is not None:
        text += f" Over every reading, chi-square is {fit['chi_square_of_all']:g}."
    return text


def residuals_message(
    apparatus: Apparatus, instrument: Instrument, shown: dict[str, Any], probes: Sequence[Mapping[str, float]]
) -> str:
    """The sentences that follow `hypothesis_message`: any fitted constants, and where it fails most."""
    fit, text = shown["fit"], _constants(shown) if shown.get("constants") else ""
    if fit.get("chi_square") is not None:
        drift = ", allowing for a wandering zero" if instrument.facts.get("wandering_zero") else ""
        text += f" Chi-square {fit['chi_square']:g} on {max(0, fit['dof'])} degrees of freedom{drift}."
    worst = [
        each
        for each in fit.get("residuals", ())
        if each["sigmas"] is None or abs(each["sigmas"]) > _NOTICEABLE
    ]
    if worst:
        listed = "; ".join(_residual(apparatus, each, probes[each["row"]]) for each in worst)
        text += f" Largest residuals (reading - hypothesis): {listed}."
    text += _left_out(instrument, shown)
    if other := shown.get("elsewhere"):
        stated = ", ".join(f"{name} = {value:.12g}" for name, value in other["constants"].items())
        counting = ", counting wild values" if shown["glitches"] else ""
        text += (
            f" This is the fit near your guesses. A better one lies elsewhere, at {stated} "
            f"(chi-square {other['chi_square']:g}{counting})."
        )
    return text


def _in_words(statements: Sequence[Statement]) -> str:
    def words(each: Statement) -> str:
        regime = f"({each.regime.words})" if each.regime else None
        return " ".join(filter(None, (each.output, each.kind, each.input and f"in {each.input}", regime)))

    return "; ".join(map(words, statements))


def flag_message(reading: NoteReading, withdrawn: Sequence[Statement]) -> str:
    """What was read in a note, what it took back, and what was not understood."""
    text = 'Noted. It makes no statement that can be checked, such as "linear in" an input.'
    if reading.statements:
        text = f"Noted as: {_in_words(reading.statements)}."
    if any(each.doubtful for each in reading.statements):
        text += (
            " This reading is uncertain, so it is never held against you and may earn nothing."
            ' A note with only plain statements, such as "linear in" an input, is taken as certain.'
        )
    if withdrawn:
        text = text if reading.statements else "Noted."
        text += f" Taken back: {_in_words(withdrawn[:_MOST_LISTED])}"
        text += f"; and {len(withdrawn) - _MOST_LISTED} more." if withdrawn[_MOST_LISTED:] else "."
    for words, reason in reading.unread[:_MOST_LISTED]:
        text += f' Not read: "{words[:_LONGEST_QUOTE]}", because {reason}.'
    return text
