"""Draws panels in the terminal."""

from collections.abc import Iterator

from ..systems.panels import Curve, Panel

_WIDTH, _HEIGHT = 78, 14
_DOTS = {"visible": "•", "held out": "x", "predicted": "o"}  # Every other role is a line.


def _series(panel: Panel) -> Iterator[tuple[str, Curve, Curve]]:
    yield from [("law", panel.x, panel.law)] if panel.law else []
    yield from ((each.role, each.x, each.y) for each in panel.traces)


def drawn(panel: Panel) -> str:
    """The panel's law and traces, as lines of text without colour."""
    # No other command needs it, and it loads a compiled library.
    import plotext

    figure = plotext.figure
    figure.clear()
    plotext.terminal.limit(False, False)
    figure.plot_size(_WIDTH, _HEIGHT)
    for role, *values in _series(panel):
        if points := [pair for pair in zip(*values, strict=True) if None not in pair]:
            signal = figure.signal(*map(list, zip(*points, strict=True)), marker=_DOTS.get(role))
            figure.draw(signal if role in _DOTS else signal.lines())
    if panel.log:
        figure.ruler("x").scale("log")
    held = ", ".join(f"{name} = {value:g}" for name, value in panel.held.items())
    lines = figure.build().string(colorless=True).splitlines()
    key = ", ".join(f"{_DOTS[each.role]} {each.role}" for each in panel.traces if each.role in _DOTS)
    return "\n".join(
        [
            f"{panel.output} against {panel.input}{held and ', at '}{held}{key and f' ({key})'}",
            *map(str.rstrip, lines),
        ]
    )
