"""A benchmark's figures, printed as they come and held to their bars."""


class Findings:
    def __init__(self) -> None:
        self.missed: list[str] = []

    def note(self, what: str, value: float, unit: str = "", *, at_most: float | None = None) -> None:
        verdict = ""
        if at_most is not None:
            verdict = f"{'ok' if value <= at_most else 'MISSED'}: at most {at_most:.3g}"
            if value > at_most:
                self.missed.append(what)
        figure = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        print(f"  {what:<62}{figure:>9} {unit:<4}{verdict}".rstrip(), flush=True)
