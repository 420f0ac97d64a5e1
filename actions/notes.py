"""The statements in a note such as "ω seems quadratic in β". Only words are read here, never the law."""

import re

from ..equations import Names
from ..graders import Statement
from ..models import InsightKind

_WORDS: dict[InsightKind, str] = {
    "additive": r"additive\w*|separab\w+|uncoupled|decoupled|independently|independent of each other",
    "irrelevant": r"irrelevan\w+|independent|unaffected|insensitive|ignor\w+|unchanged|inert",
    "interaction": r"interact\w*|coupl\w+|cross.?terms?|bilinear\w*|multiplicative\w*|product",
    "threshold": r"threshold\w*|transition\w*|discontinu\w+|regimes?|piecewise|jumps?",
    "nonpolynomial": r"non.?polynomial|exponential\w*|logarithm\w*|periodic\w*|oscillat\w+|sinusoid\w*|"
    r"saturat\w+|inverse\w*|reciprocal\w*|square.root",
    "nonlinear": r"non.?linear\w*|curved|curvature",
    "quadratic": r"quadratic\w*|parabol\w+|squared?|second.order",
    "cubic": r"cubic\w*|cubed?|third.order",
    "linear": r"linear\w*|straight.line|proportional\w*|affine",
    "increasing": r"increas\w+|ris(?:es?|ing)|grow\w*|(?:goes|go) up",
    "decreasing": r"decreas\w+|fall\w*|drops?|declin\w+|(?:goes|go) down",
}
_KIND = re.compile("|".join(rf"\b(?P<{kind}>{words})\b" for kind, words in _WORDS.items()), re.IGNORECASE)
_KINDS: dict[str | None, InsightKind] = {kind: kind for kind in _WORDS}
_NEGATION = re.compile(r"\b(?:no|not|never|neither|nor|without|nothing)\b|n['’]t\b", re.IGNORECASE)
_DEPENDENCE = re.compile(
    r"\b(?:depend\w*|[ae]ffects?|matters?|influenc\w+|impact|changes?|role)\b", re.IGNORECASE
)
_OPPOSITE: dict[InsightKind, InsightKind] = {
    "linear": "nonlinear",
    "interaction": "additive",
    "additive": "interaction",
}
# "Below α = 6.5" and "at low α" say where a statement holds, not what it is about.
_WHERE = re.compile(
    r"\b(?:(?:when|if|for|at|below|above|under|beyond|once)\s+\w+\s*[<>=≤≥≈]+\s*[-−]?[\d.]+"
    r"|(?:at|for)\s+(?:low|high|small|large|fixed|constant)\s+\w+"
    r"|(?:below|above|under|beyond|before|after)\s+the\s+(?:threshold|transition))",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"[.;!?](?!\d)|\n|\b(?:but|while|whereas|however)\b", re.IGNORECASE)
_CLAUSE = re.compile(r",|\band\b|&", re.IGNORECASE)
_NAME = re.compile(r"(\\?[^\W\d²³][^\W²³]*(?:\{\\?\w+\})?)\s*(²|³|(?:\^|\*\*)\s*\{?[23]\b)?(\s*[*·×](?!\*))?")
_SHAPES = frozenset({"linear", "quadratic", "cubic", "nonlinear", "nonpolynomial"})
WHOLE_LAW_KINDS = frozenset({"nonlinear", "nonpolynomial", "interaction", "additive", "threshold"})
"""The kinds that say something without naming an input."""
_MAX_STATEMENTS = 24


def _kinds(clause: str) -> list[InsightKind]:
    matches = list(_KIND.finditer(clause))
    negation = _NEGATION.search(clause)
    if negation and not matches:
        return ["irrelevant"] if _DEPENDENCE.search(clause) else []
    kinds: list[InsightKind] = []
    for match in matches:
        kind = _KINDS[match.lastgroup]
        if negation is None or match.start() < negation.start():
            kinds.append(kind)
        elif kind in _OPPOSITE:
            kinds.append(_OPPOSITE[kind])
    directions = [kind for kind in kinds if kind in ("increasing", "decreasing")]
    kinds = [kind for kind in kinds if kind not in directions]
    # "Grows quadratically" states a shape, and "rises as α falls" one direction.
    if directions and not _SHAPES.intersection(kinds):
        kinds.append("decreasing" if directions.count("decreasing") % 2 else "increasing")
    return kinds


class _Clause:
    def __init__(self, text: str, names: Names) -> None:
        self.kinds = _kinds(text)
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        multiplied = False
        for word, power, times in _NAME.findall(text):
            name = names.resolve(word)
            letters = list(word) if name is None and set(word) <= set(names.inputs) else []
            inputs = [name] if name is not None and name in names.inputs else letters
            self.inputs += inputs
            self.outputs += [name] if name is not None and name in names.outputs else []
            if inputs and (multiplied or len(inputs) > 1):
                self.kinds.append("interaction")
            elif inputs and power:
                self.kinds.append("cubic" if power[-1] in "3³" else "quadratic")
            multiplied = bool(inputs and times)
        if "=" in text and not _KIND.search(text):
            self.kinds = []
        # "Proportional to β²" and "inversely proportional" do not say linear.
        if "proportional" in text.casefold() and len(set(self.kinds)) > 1:
            self.kinds = [kind for kind in self.kinds if kind != "linear"]


def _statements(sentence: str, names: Names) -> list[Statement]:
    stating: list[_Clause] = []
    waiting: list[str] = []
    outputs: list[str] = []
    for clause in (_Clause(text, names) for text in _CLAUSE.split(sentence)):
        outputs = outputs + clause.outputs if not stating else clause.outputs or outputs
        # Names without a kind belong to their neighbour: "α and β interact", "linear in α and β".
        if clause.kinds:
            clause.inputs, clause.outputs, waiting = waiting + clause.inputs, outputs, []
            stating.append(clause)
        elif stating:
            stating[-1].inputs += clause.inputs
        else:
            waiting += clause.inputs
    return [
        Statement(kind, name, output if len(names.outputs) > 1 else None)
        for clause in stating
        for kind in clause.kinds
        for name in dict.fromkeys(clause.inputs) or ([None] if kind in WHOLE_LAW_KINDS else [])
        for output in dict.fromkeys(clause.outputs) or [None]
    ]


def statements_in(note: str, names: Names) -> list[Statement]:
    found = (
        statement
        for sentence in _SENTENCE.split(_WHERE.sub(" ", note))
        for statement in _statements(sentence, names)
    )
    return list(dict.fromkeys(found))[:_MAX_STATEMENTS]
