"""A world file's YAML, with the line of each value, so that a message can say what is wrong and where."""

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from yaml.reader import Reader

from ...equations import Equation, EquationError, Names, read_equation
from ...errors import WorldFileError, quoted
from .numerals import is_compact_list

MAX_FILE_SIZE = 100_000
_MAX_NESTING = 12
_MAX_VALUES = 10_000  # In all, once aliases are expanded.
MAX_NAME_LENGTH = 40
_MAX_FAULTS_SHOWN = 5
Location: TypeAlias = tuple[str | int, ...]
_Model = TypeVar("_Model", bound=BaseModel)


def read_limited(path: Path, max_bytes: int) -> bytes:
    """A file's content. Raises `WorldFileError` if it is larger, or cannot be read."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise WorldFileError(f"{path}: {error.strerror}.") from None
    if len(data) > max_bytes:
        raise WorldFileError(f"{path}: larger than {max_bytes:,} bytes.")
    return data


class Document:
    """A file's data and each value's line. Scalars stay text, as YAML misreads `on` and `1e-3`."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        """With `text`, that stands for the file's content."""
        self._path = path
        self._lines: dict[Location, int] = {}
        self.links: set[Path] = set()
        """The other files that it names, as it names them."""
        try:
            self._source = self._text() if text is None else text
            self._check_nesting(self._source)
            self.data = self._value(yaml.compose(self._source, yaml.CBaseLoader), ())
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            hint = "Indent with spaces, and put a law in quotes."
            raise WorldFileError(f"{path}, line {line}: not YAML: {error.problem}. {hint}") from None
        except yaml.YAMLError as error:
            cause = str(error).splitlines()[0]
            advice = "Save it as plain text with the encoding UTF-8."
            raise WorldFileError(f"{path}: not UTF-8 text ({cause}). {advice}") from None

    def _text(self) -> str:
        data = read_limited(self._path, MAX_FILE_SIZE)
        # The reader keeps a byte order mark and adds a NUL. Text from web pages is indented with hard spaces.
        text: str = Reader(data).buffer
        return text.strip("\ufeff\0").replace("\xa0", " ")

    def _check_nesting(self, text: str) -> None:
        depth = 0
        for event in yaml.parse(text, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_NESTING:
                raise self.fault((), "it is nested too deeply")

    def _value(self, node: yaml.Node | None, place: Location) -> Any:
        if node is None:
            raise self.fault(place, "the file is empty")
        self._lines.setdefault(place, node.start_mark.line + 1)
        # Aliases can repeat a part many times over, or contain themselves.
        if len(place) > _MAX_NESTING or len(self._lines) > _MAX_VALUES:
            raise self.fault((), "its aliases expand too far")
        if isinstance(node, yaml.CollectionNode) and node.flow_style:
            self._check_commas(node, place)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            words = {"": None, "~": None, "null": None, "false": False, "true": True}
            return node.value if node.style else words.get(node.value.casefold(), node.value)
        mapping = {}
        for key, value in node.value:
            name = key.value.strip() if isinstance(key, yaml.ScalarNode) else "?"
            self._lines[*place, name] = self._lines[*place, name.casefold()] = key.start_mark.line + 1
            if name in mapping:
                raise self.fault((*place, name), "it is given twice")
            mapping[name] = self._value(value, (*place, name))
        return mapping

    def _check_commas(self, node: yaml.CollectionNode, place: Location) -> None:
        """Refuse a number such as 1,200 or 0,5 inside brackets, where YAML splits it at the comma."""
        is_list = isinstance(node, yaml.SequenceNode)
        parts = node.value if is_list else [part for entry in node.value for part in entry]
        gaps = [(left.end_mark.index, right.start_mark.index) for left, right in pairwise(parts)]
        suspects = [
            f"{left.value},{right.value}"
            for (left, right), (end, start) in zip(pairwise(parts), gaps, strict=True)
            if re.fullmatch(r"\d,\d", self._source[end - 1 : start + 1])
        ]
        if not suspects:
            return
        has_spaced_commas = any(re.fullmatch(r" *, +", self._source[end:start]) for end, start in gaps)
        if is_list and not has_spaced_commas and is_compact_list([str(each.value) for each in parts]):
            return
        raise self.fault(
            place,
            f"the comma in {quoted(suspects[0])} is ambiguous. Write numbers as 1200 or 0.5, "
            "and put a space after a comma that separates two",
        )

    def fault(self, place: Location, problem: str) -> WorldFileError:
        """Build the error for a problem at a place in the data, with the nearest known line."""
        parents = (place[:length] for length in range(len(place), -1, -1))
        line = next((self._lines[each] for each in parents if each in self._lines), 1)
        where = f" {'.'.join(map(str, place))}:" if place else ""
        return WorldFileError(f"{self._path}, line {line}:{where} {problem.rstrip('.')}.")

    def validated(self, model: type[_Model]) -> _Model:
        try:
            return model.model_validate(self.data)
        except ValidationError as error:
            # A misspelt key is also a missing one, and the spelling is the better clue.
            faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
            problems = {"extra_forbidden": "there is no such field", "missing": "it is missing"}
            messages = []
            for each in faults[:_MAX_FAULTS_SHOWN]:
                problem = problems.get(each["type"], each["msg"].removeprefix("Value error, "))
                messages.append(str(self.fault(each["loc"], problem)))
            raise WorldFileError("\n".join(messages)) from None

    def check_names(self, sections: Mapping[str, Iterable[str]], reserved: Mapping[str, str]) -> None:
        """Refuse names that are invalid, repeated or `reserved`, which says what each is kept for."""
        seen: list[str] = []
        for section, names in sections.items():
            for name in names:
                if not name.isidentifier() or len(name) > MAX_NAME_LENGTH:
                    raise self.fault(
                        (section, name), "a name is letters, digits and _, starting with a letter"
                    )
                if name in reserved:
                    raise self.fault((section, name), f"that name is kept for {reserved[name]}")
                if name in seen:
                    raise self.fault((section, name), f"the name {quoted(name)} is used twice")
                seen.append(name)

    def linked(self, field: str, name: str, max_bytes: int) -> tuple[Path, bytes]:
        """The path and the content of a file that a field names, relative to this one."""
        path = self._path.parent / name
        self.links.add(Path(name))
        try:
            return path, read_limited(path, max_bytes)
        except WorldFileError as error:
            raise self.fault((field,), str(error)) from None

    def equation(self, place: Location, text: str, names: Names) -> Equation:
        try:
            return read_equation(text, names)
        except EquationError as error:
            raise self.fault(place, str(error)) from None


def with_variants(place: Location, field: str, plain: str, variants: list[str]) -> list[tuple[Location, str]]:
    """An entry's plain text and then its variants, each with where it stands."""
    return [((*place, field), plain), *(((*place, "variants", at), text) for at, text in enumerate(variants))]
