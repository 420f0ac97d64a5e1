"""Settles the tokens whose meaning depends on their neighbours, and pairs the brackets."""

from .errors import MAX_DEPTH, too_deep
from .tokens import OPERAND_ENDS, OPERAND_STARTS, OPERATORS, SEPARATORS, Token, fault

_UNSETTLED = frozenset({"newline", "gap", "column", "quote", "~", "!", ":"})
_CONTINUES = OPERATORS | {"=", "relation", "and", "or", "if", "then", ":", ",", "("}
_BOUNDARIES = SEPARATORS | {"", "newline", "=", "word"}
_LOGIC_CALLS = {"and": 1, "or": 1, "not": 0, "if": 2}


def _kind(tokens: list[Token], index: int) -> str:
    return tokens[index].kind if 0 <= index < len(tokens) else ""


def _unquoted(tokens: list[Token]) -> list[Token]:
    """Drops each pair of quotation marks that holds a whole equation, side or list item."""
    marks = [index for index, token in enumerate(tokens) if token.kind == "quote"]
    dropped: set[int] = set()
    for first, second in zip(marks[::2], marks[1::2], strict=False):
        before = first - 1 if _kind(tokens, first - 1) != "(" else first - 2
        is_argument = before == first - 2 and _kind(tokens, before) == "word"
        opens = _kind(tokens, before) in _BOUNDARIES and not is_argument
        if opens and _kind(tokens, second + 1) in _BOUNDARIES | {")"}:
            dropped |= {first, second}
    stray = fault("not_an_equation", "Strings and primes are not read")
    return [
        token.recast(*stray) if token.kind == "quote" else token
        for index, token in enumerate(tokens)
        if index not in dropped
    ]


def _line_break(
    token: Token, done: list[Token], following: str, row: set[str], several: bool
) -> Token | None:
    """What a new line means. `row` has the kinds of token since the last one that ended a row."""
    previous = _kind(done, len(done) - 1)
    if previous in _CONTINUES or following in ("*", "/", "^", "=", ")", ":", "newline"):
        return None
    if following not in ("+", "-") or (row & {"relation", "else", "in"} and following == "-"):
        return token.recast(";")
    if several and following == "-" and "=" not in row:
        cause = "This line may go on from the last or start another equation"
        return token.recast(*fault("ambiguous", cause, "Give each equation its left side."))
    return None


def _mark(token: Token, previous: str, following: str) -> Token | None:
    """What `~` or `!` means."""
    if previous not in OPERAND_ENDS and following == "(":
        return token.recast("not")
    if token.kind == "!":
        ends_sentence = not following and previous == "word"
        return None if ends_sentence else token.recast(*fault("unknown_name", "Factorials are not read"))
    if previous == "output" and following != "=":
        return token.recast(*fault("ambiguous", "'~' may mean 'equals' or 'scales as'"))
    return None


def settled(tokens: list[Token], several_outputs: bool) -> list[Token]:
    """The tokens with line ends, columns, quotation marks and colons turned into what they stand for."""
    kinds = {token.kind for token in tokens}
    if not kinds & _UNSETTLED:
        return tokens
    if "quote" in kinds:
        tokens = _unquoted(tokens)
    following = [""] * len(tokens)
    for index in range(len(tokens) - 1, 0, -1):
        following[index - 1] = following[index] if tokens[index].kind == "gap" else tokens[index].kind
    done: list[Token] = []
    row: set[str] = set()
    shapes: list[str] = []
    for token, after in zip(tokens, following, strict=True):
        previous = _kind(done, len(done) - 1)
        meant: Token | None = token
        match token.kind:
            case "newline" if shapes[-1:] == ["("] and after not in OPERAND_STARTS:
                meant = None
            case "newline":
                meant = _line_break(token, done, after, row, several_outputs)
            case "gap":
                meant = token.recast(",") if previous in OPERAND_ENDS and after in OPERAND_STARTS else None
            case "column":
                meant = None if "=" in (previous, after) else token.recast(",", "column")
            case "~" | "!":
                meant = _mark(token, previous, after)
            case ":" if previous == "output" and _kind(done, len(done) - 2) in ("", ",", ";", "("):
                meant = token.recast("=")
            case "(":
                shapes.append(token.value)
            case ")":
                del shapes[-1:]
        if meant is not None:
            done.append(meant)
            row = set() if meant.kind == ";" else row | {meant.kind}
    return done


def unwrapped(tokens: list[Token]) -> list[Token]:
    """The tokens without the braces or LaTeX environments that enclose them all."""
    for _ in range(MAX_DEPTH):
        while tokens and tokens[-1].kind in (";", ","):
            tokens.pop()
        if not tokens or tokens[0].kind != "(" or tokens[0].value not in ("{", "environment"):
            break
        depth = 0
        for token in tokens[:-1]:
            depth += (token.kind == "(") - (token.kind == ")")
            if depth == 0:
                return tokens
        if tokens[-1].kind != ")" or tokens[-1].value != tokens[0].value:
            break
        tokens = tokens[1:-1]
    return tokens


def _pair(tokens: list[Token]) -> dict[int, list[str]]:
    """Sets each bracket's partner. Gives the kinds of token directly inside each, by its index."""
    inside: dict[int, list[str]] = {-1: []}
    opened = [-1]
    for index, token in enumerate(tokens):
        if token.kind == ")":
            start = opened.pop()
            if start < 0:
                raise token.refusal("not_an_equation", "This bracket was never opened")
            if tokens[start].value != token.value and _kind(tokens, start - 1) != "in":
                raise token.refusal("not_an_equation", f"This bracket does not close '{tokens[start].text}'")
            tokens[start].partner = index
            continue
        inside[opened[-1]].append(token.kind)
        if token.kind == "(":
            opened.append(index)
            inside[index] = []
            if len(opened) > MAX_DEPTH + 1:
                raise too_deep(token.at)
    if len(opened) > 1:
        start = opened[-1]
        # The brace before a list of cases is written without its partner.
        if len(opened) > 2 or tokens[start].value != "{" or "relation" not in inside[start]:
            raise tokens[start].refusal("not_an_equation", "This bracket is never closed")
        tokens[start].partner = len(tokens)
        tokens.append(Token(")", "{", "", tokens[-1].end, tokens[-1].end))
    return inside


def _is_aside(tokens: list[Token], start: int, inside: list[str]) -> bool:
    """Whether the bracket holds the condition of the value before it, as in `2α (for α < 1)`."""
    if not inside or _kind(tokens, start - 1) not in OPERAND_ENDS - {"|"}:
        return False
    if inside[0] in ("if", "else"):
        return True
    ends_row = _kind(tokens, tokens[start].partner + 1) in (SEPARATORS - {"if"}) | {"", ")"}
    is_test = ("relation" in inside or "in" in inside) and not SEPARATORS.intersection(inside) - {"and", "or"}
    is_indicator = tokens[start - 1].text == "1" or tokens[start].value in ("{", "environment")
    return tokens[start].spaced and ends_row and is_test and not is_indicator


def _tuple_assignment(tokens: list[Token]) -> list[Token]:
    """Brackets the two sides of `ω_1, ω_2 = a, b`."""
    sign = 1
    while _kind(tokens, sign - 1) == "output" and _kind(tokens, sign) == ",":
        sign += 2
    if sign == 1 or _kind(tokens, sign - 1) != "output" or _kind(tokens, sign) != "=":
        return tokens
    left, right = (
        [tokens[sign].recast("(", "("), *side, tokens[sign].recast(")", "(")]
        for side in (tokens[:sign], tokens[sign + 1 :])
    )
    return [*left, tokens[sign], *right]


def paired(tokens: list[Token]) -> list[Token]:
    """The tokens ready to parse: no fault among them, every bracket paired, and an `end` token last."""
    for token in tokens:
        if token.kind == "fault":
            raise token.refusal(*token.value)
    tokens = _tuple_assignment(tokens)
    dropped: set[int] = set()
    for start, inside in _pair(tokens).items():
        if start < 1:
            continue
        before = tokens[start - 1]
        word = before.text.lower() if before.kind == "if" else before.kind
        if inside.count(",") >= _LOGIC_CALLS.get("if" if word == "where" else word, len(tokens)) > 0:
            tokens[start - 1] = before.recast("function", word)
        elif _is_aside(tokens, start, inside):
            dropped.add(tokens[start].partner)
            tokens[start] = tokens[start].recast(",", None if inside[0] in ("if", "else") else "aside")
    if dropped:
        tokens = [token for index, token in enumerate(tokens) if index not in dropped]
        _pair(tokens)
    end = tokens[-1].end if tokens else 0
    return [*tokens, Token("end", None, "", end, end)]
