"""The transcript of an episode, and files of them.

A file is JSON Lines in UTF-8 with one whole episode a line, so that a run can be appended to, cut and joined.
"""

import codecs
import os
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from .. import codec
from ..errors import RecordError, quoted
from ..models import GRADING, Experiment, Flag, Hypothesis, Mistake, Observation, ResetOptions, Result
from ..players import Verdict
from .upgrade import VERSION, upgrade

FORMAT = "science_env.transcript"
NO_SPLIT = "no split"
_LINE_START = b'{"format":"' + FORMAT.encode()
HOW_TO_SAVE = "save it as UTF-8, in PowerShell with `Get-Content OLD | Set-Content -Encoding utf8 NEW`"


class Step(BaseModel):
    """One action as it was sent, and what it added to the observation."""

    action: Any = Field(description="Null for a refused action of which the server kept nothing.")
    reward: float
    message: str = ""
    error: Mistake | None = None
    experiment: Experiment | None = None
    batch: list[Experiment] = Field([], description="In place of `experiment`, if it ran several.")
    hypothesis: Hypothesis | None = Field(None, description="The one that this step formed or revised.")
    flag: Flag | None = None
    passed: bool = Field(False, description="The agent had stopped, and the step was spent for it.")

    @property
    def experiments(self) -> list[Experiment]:
        return [self.experiment] if self.experiment else self.batch


class Message(BaseModel):
    """What a model wrote around its actions."""

    after_step: int = Field(description="How many steps had been taken when it was written.")
    text: str = ""
    reasoning: str = ""


@cache
def _bare_opening(unused_fields: tuple[str, ...]) -> Observation:
    return Observation.model_construct(metadata={"unused_fields": unused_fields}, experiment_log=[])  # type: ignore[call-arg]


class Transcript(BaseModel):
    """One agent on one world. It has a result or an outage, never both."""

    agent: str
    settings: dict[str, Any] = Field(default_factory=dict, description="Those that change how it plays.")
    endpoint: str | None = Field(None, description="A model's server, without credentials.")
    served_model: str | None = Field(None, description="The model's id as that server reported it.")
    package_version: str | None = Field(None, description="Of the science-env that played the agent.")
    date: str | None = Field(None, description="The day on which the episode ended, in UTC.")
    options: ResetOptions
    repeat: int = Field(0, ge=0, description="Which of the agent's episodes on this world it is.")
    secret_fingerprint: str | None = None
    task_fingerprint: str | None = None
    result: Result | None = None
    outage: str | None = None
    outage_grading: int | None = Field(None, description="The number of the rules, if there is no result.")
    has_splits: bool = Field(True, description="As its task was listed. It matters if there is no result.")
    verdict: Verdict | None = None
    opening: Observation | None = Field(None, description="Missing only if the reset met an outage.")
    steps: list[Step] = Field(default_factory=list)
    messages: list[Message] = Field(default_factory=list)

    # These follow from the other episodes that were read with it, and are not stored.
    retried_outages: int = Field(0, exclude=True, description="Earlier attempts that met an outage.")
    duplicates: int = Field(0, exclude=True, description="Later attempts with a score, which do not count.")
    qualifier: str = Field("", exclude=True, description="What tells the agent from others of its name.")

    @model_validator(mode="after")
    def _check_complete(self) -> Self:
        if (self.result is None) == (self.outage is None):
            raise ValueError("an episode needs either a result or an outage")
        if self.result is not None and self.opening is None:
            raise ValueError("an episode with a result needs its opening")
        if self.options.seed is None and not self.options.reference:
            raise ValueError("the options need a seed, or reference")
        return self

    @property
    def grading(self) -> int:
        """The number of the rules that gave its rewards and its score."""
        return self.result.grading if self.result else self.outage_grading or GRADING

    @property
    def split(self) -> str:
        """What tables call its world: the split, `reference`, or `no split` if its task has none."""
        if self.options.reference:
            return "reference"
        if self.result:
            return self.result.split or NO_SPLIT
        return self.options.split if self.has_splits else NO_SPLIT

    @property
    def resolved_options(self) -> ResetOptions:
        """The options with the defaults that applied when it was played, which may have changed since."""
        if self.result is None:
            return self.options
        applied = self.result.model_dump(include={"task_version", "prior", "fit"})
        unset = {name: value for name, value in applied.items() if getattr(self.options, name) is None}
        return self.options.model_copy(update=unset)

    @property
    def unused_fields(self) -> list[str]:
        """The fields of an action that the episode ignored."""
        return list(self.opening.metadata.get("unused_fields", ())) if self.opening else []

    @property
    def key(self) -> Hashable:
        """Transcripts with the same key are attempts at the same episode, under the same rules."""
        return self.agent, self.options, self.repeat, self.secret_fingerprint, self.grading

    @property
    def identity(self) -> dict[str, Any]:
        """Everything that distinguishes its agent from another of the same name."""
        origin = {"endpoint": self.endpoint, "served model": self.served_model}
        return origin | {"science-env": self.package_version} | self.settings

    @property
    def shown_name(self) -> str:
        """The agent's name in tables. Every figure is computed by this name."""
        words = ", ".join(filter(None, ("with code" if self.options.has_code else "", self.qualifier)))
        return f"{self.agent} ({words})" if words else self.agent

    def qualified(self, words: str) -> Self:
        """A copy whose shown name ends with these words."""
        return self.model_copy(update={"qualifier": ", ".join(filter(None, (self.qualifier, words)))})

    @property
    def experiments(self) -> list[Experiment]:
        """The experiments that the episode opened with, followed by the agent's own."""
        given = self.opening.experiment_log if self.opening else []
        return [*given, *(row for step in self.steps for row in step.experiments)]

    def for_statistics(self) -> Self:
        """A small copy without the steps, the messages and the equations, which no figure needs."""
        emptied: dict[str, Any] = {"steps": [], "messages": []}
        emptied["opening"] = self.opening and _bare_opening(tuple(self.unused_fields))
        emptied["result"] = self.result and self.result.model_copy(
            update={"law": None, "claim": {}, "graded_ranges": {}}
        )
        emptied["verdict"] = self.verdict and self.verdict.model_copy(update={"reason": ""})
        return self.model_copy(update=emptied)

    def count(self, name: str) -> int | None:
        """A whole number that the agent reported in its verdict's extras, such as `prompt_tokens`."""
        value = self.verdict.extras.get(name) if self.verdict else None
        return value if type(value) is int else None

    @property
    def tokens(self) -> int | None:
        read, written = self.count("prompt_tokens"), self.count("completion_tokens")
        return None if read is None or written is None else read + written

    @property
    def label(self) -> str:
        """The world in a few words, such as `open_world test seed 3 level 4 prior none`."""
        options = self.options
        world = self.split if options.reference else f"{self.split} seed {options.seed}"
        level = "" if options.level is None else f" level {options.level}"
        prior = "" if options.prior is None else f" prior {options.prior}"
        repeat = f" repeat {self.repeat}" if self.repeat else ""
        passive = " passive" if options.passive else ""
        return f"{options.task_id} {world}{level}{prior}{passive}{repeat}"


def _parse_line(line: str) -> Transcript:
    """Raises a ValueError that names the line's first fault."""
    try:
        fields = codec.loads(line) if line.startswith("{") else {}
    except ValueError as error:
        cause = str(error).replace("line 1 column", "column")
        raise ValueError(f"cut short or damaged ({cause}). Each line holds one whole episode") from None
    if fields.get("format") != FORMAT:
        raise ValueError(f'not a transcript. Each line is one JSON object with "format": "{FORMAT}"')
    try:
        return Transcript.model_validate(upgrade(fields))
    except ValidationError as error:
        fault = error.errors(include_url=False)[0]
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        cause = fault["msg"].removeprefix("Value error, ")
        raise ValueError(f"{quoted(place[1:])}: {cause}" if place else cause) from None


def _parse_lines(lines: Iterable[bytes], path: Path | str) -> Iterator[tuple[int, Transcript]]:
    for number, line in enumerate(lines, 1):
        try:
            # Each line is decoded by itself, because files that were joined can have a BOM on any line.
            if text := line.decode("utf-8-sig").strip():
                yield number, _parse_line(text)
        except UnicodeDecodeError:
            raise RecordError(
                f"{path}, line {number}: cut short, or not UTF-8. If it is whole, {HOW_TO_SAVE}."
            ) from None
        except ValueError as error:
            raise RecordError(f"{path}, line {number}: {error}.") from None


def numbered_transcripts(path: Path | str) -> Iterator[tuple[int, Transcript]]:
    """Yield each episode of a file with its line number. The first bad line raises RecordError."""
    try:
        with open(path, "rb") as file:
            yield from _parse_lines((line for chunk in file for line in chunk.splitlines()), path)
    except OSError as error:
        raise RecordError(f"Cannot read {path}: {error.strerror}.") from None


def _combined(earlier: Transcript, later: Transcript) -> Transcript | None:
    """The one of two attempts that counts, or None if they are episodes of different agents or tasks."""
    if earlier.result is None:
        retried = earlier.retried_outages + 1 + later.retried_outages
        return later.model_copy(update={"retried_outages": retried})
    if later.result is None:
        return earlier
    if (earlier.identity, earlier.task_fingerprint) == (later.identity, later.task_fingerprint):
        return earlier.model_copy(update={"duplicates": earlier.duplicates + 1})
    return None


def deduplicate(transcripts: Iterable[Transcript]) -> list[Transcript]:
    """Keep one attempt at each episode: the first that has a result, or else the latest outage."""
    kept: list[Transcript] = []
    places: dict[object, list[int]] = defaultdict(list)
    for transcript in transcripts:
        for place in places[transcript.key]:
            if combined := _combined(kept[place], transcript):
                kept[place] = combined
                break
        else:
            places[transcript.key].append(len(kept))
            kept.append(transcript)
    return kept


def read_transcripts(path: Path | str, *, for_statistics: bool = False) -> list[Transcript]:
    """Read a run's episodes, each once. An outage is left out if a later attempt got a score.

    With `for_statistics`, only the small copy of that name is kept of each.
    """
    return deduplicate(
        each.for_statistics() if for_statistics else each for _, each in numbered_transcripts(path)
    )


@contextmanager
def _write_errors(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RecordError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def exclusive_lock(path: Path) -> Iterator[None]:
    """Hold the file's advisory lock, or raise RecordError if another run has it."""
    with _write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("ab")
    with file:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise RecordError(
                    f"Another run is writing to {path}. Wait for it, or name another file."
                ) from None
            except OSError:
                pass  # Some network file systems have no locks.
        yield


def prepare_to_append(path: Path) -> list[Transcript]:
    """Create the file, or read it `for_statistics` and drop a last line that an interrupted write left."""
    tail = b""

    def whole_lines(file: BinaryIO) -> Iterator[bytes]:
        nonlocal tail
        for line in (each for chunk in file for each in chunk.splitlines(keepends=True)):
            tail = b"" if line.endswith((b"\n", b"\r")) else line
            if not _is_partial_write(tail):
                yield line

    with _write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            file.seek(0)
            # Parsing comes before any write, so that a file that cannot be read is left as it was.
            transcripts = deduplicate(
                each.for_statistics() for _, each in _parse_lines(whole_lines(file), path)
            )
            if _is_partial_write(tail):
                file.truncate(file.tell() - len(tail))
            elif tail:
                file.write(b"\n")
    return transcripts


def _is_partial_write(tail: bytes) -> bool:
    """Whether a last line without a line break is the beginning of one that `append_transcript` wrote."""
    if not tail or not _LINE_START.startswith(tail[: len(_LINE_START)]):
        return False
    try:
        # An interrupted write can end inside a character, which an incremental decoder allows.
        codec.loads(codecs.getincrementaldecoder("utf-8")().decode(tail))
    except ValueError as error:
        return not isinstance(error, UnicodeDecodeError)
    return False


def transcript_line(transcript: Transcript) -> bytes:
    """An episode as a file holds it, with its line break."""
    fields = transcript.model_dump(exclude_defaults=True) | {"options": transcript.options.model_dump()}
    if transcript.result:
        fields["result"] = transcript.result.model_dump()
    return codec.dumps({"format": FORMAT, "version": VERSION, **fields}) + b"\n"


def append_transcript(path: Path | str, transcript: Transcript) -> None:
    """Add an episode to a file, in one write that is on the disk when this returns."""
    with _write_errors(path), open(path, "ab") as file:
        file.write(transcript_line(transcript))
        file.flush()
        os.fsync(file.fileno())
