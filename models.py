"""The wire's shapes: reset options, actions, observations, results, state and tasks."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NotRequired, TypeAlias, TypedDict, cast, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

ActionType: TypeAlias = Literal[
    "run_experiment", "form_hypothesis", "revise_hypothesis", "flag_observation", "submit"
]
InsightKind: TypeAlias = Literal[
    "linear",
    "quadratic",
    "cubic",
    "nonlinear",
    "nonpolynomial",
    "increasing",
    "decreasing",
    "irrelevant",
    "interaction",
    "additive",
    "threshold",
]
Prior: TypeAlias = Literal["none", "partial", "full"]
Split: TypeAlias = Literal["train", "validation", "test"]
Range: TypeAlias = tuple[float, float]

ACTION_TYPES: tuple[ActionType, ...] = get_args(ActionType)
INSIGHT_KINDS: tuple[InsightKind, ...] = get_args(InsightKind)
PRIORS: tuple[Prior, ...] = get_args(Prior)
SPLITS: tuple[Split, ...] = get_args(Split)
GRADING = 3
"""The number of today's scoring rules. Raise it with any change to a score or a reward."""
MAX_ID_LENGTH = 256
MAX_BATCH = 10
MAX_CONSTANTS = 18
MAX_FITS = 12


def _folded(value: Any) -> Any:
    return value.strip().casefold() if isinstance(value, str) else value


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


_AnyCase = BeforeValidator(_folded)
NOT_A_FLAG = BeforeValidator(_not_a_flag)


class ResetOptions(BaseModel):
    """What a reset may choose. Every field is optional."""

    model_config = ConfigDict(coerce_numbers_to_str=True, frozen=True)

    task_id: Annotated[str, _AnyCase] = "harmonic_world"
    task_version: Annotated[int | None, NOT_A_FLAG] = Field(None, description="Default: the newest.")
    seed: Annotated[int | None, Field(ge=-(2**63), lt=2**64), NOT_A_FLAG] = Field(
        None, description="Draws the world. Random if left out."
    )
    reference: Annotated[bool, _AnyCase] = Field(False, description="Play the task's fixed, published world.")
    level: Annotated[int | None, NOT_A_FLAG] = Field(None, description="For tasks with levels; else ignored.")
    split: Annotated[Split, _AnyCase] = "train"
    noise: Annotated[float, Field(ge=0, le=1000), NOT_A_FLAG] = Field(
        1.0, description="A multiple of the task's own noise."
    )
    prior: Annotated[Prior | None, _AnyCase] = Field(None, description="How much the agent is told.")
    log: Annotated[Literal["full", "latest"], _AnyCase] = Field("full", description="latest: new rows only.")
    reward_mode: Annotated[Literal["shaped", "sparse"], _AnyCase] = "shaped"
    reveal: Annotated[bool, _AnyCase] = Field(False, description="Put the hidden law in the result.")
    fit: Annotated[bool | None, _AnyCase] = Field(
        None, description="Whether a hypothesis may have free constants. Default: the task's own."
    )
    passive: Annotated[bool, _AnyCase] = Field(
        False, description="Open with par's worth of readings, and allow no experiment."
    )
    has_code: Annotated[bool, _AnyCase] = Field(
        False, description="Whether the agent can run code. It only labels the result."
    )
    conceal: Annotated[bool, _AnyCase] = Field(
        False, description="Leave what names the world, such as its seed, out of a reply's result."
    )
    episode_id: str | None = Field(None, max_length=MAX_ID_LENGTH)
    request_id: str | None = Field(None, max_length=MAX_ID_LENGTH)


class Insight(BaseModel):
    """A statement about the law, such as: the output is quadratic in β."""

    kind: InsightKind = Field(description="How the output depends on the input")
    input: str | None = Field(None, description="Any, if left out")
    output: str | None = Field(None, description="Any, if left out")


class ScienceAction(BaseModel):
    """One step. Its fields depend on `action_type`."""

    action_type: str = Field(json_schema_extra={"enum": list(ACTION_TYPES)})
    inputs: dict[str, Any] | list[dict[str, Any]] | None = Field(
        None, description=f"One experiment's settings, or a list of up to {MAX_BATCH} such"
    )
    hypothesis_id: str | None = Field(None, description="A short name")
    equation: str | None = Field(None, description="With numbers for all constants that are not to be fitted")
    equation_secondary: str | None = Field(
        None, description="The second output, or the law from claimed_threshold on"
    )
    claimed_threshold: float | None = Field(None, description="Where the law changes, if so")
    constants: list[str] | dict[str, float | None] | None = Field(
        None, description="Names in it to fit to your readings, or names with guesses"
    )
    experiments: list[int] | None = Field(None, description="Fit only these, from 1")
    confidence: float | None = Field(None, description="Probability that the law is recovered")
    noted_phase_transition: bool | None = Field(None, description="The law changes at a threshold")
    noted_coupling: bool | None = Field(None, description="The inputs interact")
    parameters: dict[str, float] | None = Field(None, description="The law, if the task names parameters")
    observation_text: str | None = Field(None, description="What you noticed")
    insight: Insight | None = Field(None, description="The note, structured")


class Equations(TypedDict):
    equation: NotRequired[str]
    equation_secondary: NotRequired[str]


def equation_fields(lines: Sequence[str]) -> Equations:
    """Any number of equations in the two fields that the wire has for them."""
    if len(lines) > 1:
        return {"equation": lines[0], "equation_secondary": "; ".join(lines[1:])}
    return {"equation": lines[0]} if lines else {}


class Action(Equations):
    """A clean action: plain JSON, bounded in size, under the world's own names."""

    action_type: ActionType
    inputs: NotRequired[dict[str, float] | list[dict[str, float]]]
    constants: NotRequired[dict[str, float | None]]
    experiments: NotRequired[list[int]]
    confidence: NotRequired[float]
    hypothesis_id: NotRequired[str]
    claimed_threshold: NotRequired[float]
    noted_phase_transition: NotRequired[bool]
    noted_coupling: NotRequired[bool]
    parameters: NotRequired[dict[str, float]]
    observation_text: NotRequired[str]
    insight: NotRequired[dict[str, str | None]]


def stating(action_type: ActionType, written: Mapping[str, str]) -> Action:
    """The action that states each right side for its left."""
    action: Action = {"action_type": action_type}
    action.update(cast(Action, equation_fields([f"{left} = {right}" for left, right in written.items()])))
    return action


class Experiment(BaseModel):
    """A row of the log. The task's kind of system fills it, and may add fields of its own."""

    model_config = ConfigDict(extra="allow")

    inputs: dict[str, float]
    outputs: dict[str, float]
    step: int = Field(description="0 for a reading that the episode opened with.")
    series: dict[str, list[float]] | None = Field(None, description="Where a reading is a run over time.")
    theory: float | None = Field(None, description="The standing theory's value, where a task has one.")
    saturated: bool = Field(False, description="Whether a value is the end of the sensor's scale.")


class Residual(BaseModel):
    """A reading minus the hypothesis's value for it, and minus the likeliest offset of a wandering zero."""

    row: int = Field(description="Its index in the full `experiment_log`.")
    output: str
    sample: int = Field(description="Its index in the row's `series`, or 0.")
    residual: float | None = Field(description="Null where the hypothesis is not finite.")
    sigmas: float | None = Field(description="In standard deviations of that reading.")


class FittedConstant(BaseModel):
    value: float
    error: float | None = Field(description="Its standard error. Null if the readings do not determine it.")


class Fit(BaseModel):
    """A hypothesis against the agent's own readings. A figure is null where it is undefined.

    The figures leave out saturated values, experiments that the hypothesis did not name, and its `glitches`
    if the instrument is said to have any.
    """

    readings: int
    rmse: float | None
    r2: float | None
    chi_square: float | None = Field(None, description="Against the stated noise and any wandering zero.")
    dof: int | None = Field(None, description="The values counted, less the fitted constants.")
    residuals: list[Residual] = Field([], description="The largest few.")
    saturated: list[int] = Field([], description="The rows with a value that is left out as saturated.")
    clean_chi_square: float | None = Field(None, description="If anything is wild or left out: without it.")
    chi_square_of_all: float | None = Field(
        None, description="If anything is left out: against the noise alone, over every reading."
    )


class OtherFit(BaseModel):
    constants: dict[str, float]
    chi_square: float = Field(description="It counts the values that the hypothesis leaves out as wild.")


class Hypothesis(BaseModel):
    id: str
    equation: str | None
    equation_secondary: str | None
    step_formed: int
    read_as: str | None = Field(description="The first output's right side as understood, in sympy syntax.")
    read_as_secondary: str | None = Field(
        description="The same for a second output. With more, their whole equations, parted by semicolons."
    )
    fit: Fit
    constants: dict[str, FittedConstant] = Field({}, description="Those that were fitted.")
    glitches: list[int] = Field([], description="The rows with a value that the fit left out as wild.")
    experiments: list[int] | None = Field(None, description="The numbers of those that it named, from 1.")
    converged: bool = Field(True, description="False if the fit stopped short of a minimum.")
    elsewhere: OtherFit | None = Field(None, description="A clearly better fit, far from the guesses.")


class NotedInsight(Insight):
    regime: str | None = Field(None, description="Where the note says that it holds, if not everywhere")
    doubtful: bool = Field(
        False, description="Whether the note may have been misread. Then it is never false"
    )


class Flag(BaseModel):
    text: str
    step: int
    read_as: list[NotedInsight] = Field(
        description="The statements found in the note. They are checked at the end."
    )


class Mistake(BaseModel):
    code: str
    message: str


class Result(BaseModel):
    """A finished episode's grade, and the options that were played. `conceal` leaves some of those out."""

    score: float = Field(ge=0, le=1)
    components: dict[str, float]
    r2: float
    extrapolation_error: float | None = Field(description="Null if the claim is missing or not finite there.")
    exact_form: bool
    recovered: bool
    submitted: bool = Field(description="False if the steps ran out.")
    experiments: int
    refused: int
    claim: dict[str, str] = Field(description="What was graded: each output's right side, in sympy syntax.")
    graded_ranges: dict[str, Range] = Field(description="How far the held-out points reach in each input.")
    task_id: str
    task_version: int
    seed: int | None = None
    reference: bool
    level: int | None = None
    split: Split | None = Field(
        None, description="Null for a reference world, and in a task that has no splits."
    )
    noise: float
    prior: Prior
    secret_fingerprint: str | None = None
    law: dict[str, str | float] | None = Field(
        None, description="With `reveal`: the fields of an exact submit."
    )
    grading: int = Field(description="The number of the rules that gave this score.")
    fit: bool = False
    passive: bool = False
    has_code: bool = Field(False, description="Whether the agent could run code, as the reset stated.")
    confidence: float | None = Field(None, description="As the submit stated it.")
    task_fingerprint: str | None = Field(None, description="The task's `fingerprint` when it was played.")
    requested_split: Split | None = Field(
        None,
        description="Only in a task that has no splits: the reset's `split`, which helped to draw the world.",
    )


CONCEALED = frozenset(
    {"seed", "level", "split", "requested_split", "law", "secret_fingerprint", "task_fingerprint"}
)
"""The fields of a `Result` that the reset option `conceal` keeps out of replies."""


class Observation(BaseModel):
    """All that the agent sees. On the wire, `reward` and `done` stand beside it."""

    task_id: str
    universe_name: str
    difficulty: str
    description: str
    available_inputs: list[str]
    available_outputs: list[str]
    input_ranges: dict[str, Range]
    noise: float = Field(description="The standard deviation of a reading.")
    experiment_log: list[Experiment]
    hypotheses: list[Hypothesis]
    flags: list[Flag]
    steps_used: int
    steps_remaining: int
    probes_remaining: int
    last_reward: float
    cumulative_reward: float
    message: str
    error: Mistake | None
    result: Result | None
    metadata: dict[str, Any]
    reward: float | None = None
    done: bool = False


class Reply(BaseModel):
    """The answer to a reset or a step."""

    observation: Observation
    reward: float
    done: bool

    def unwrap(self) -> Observation:
        """The observation with `reward` and `done` filled in."""
        self.observation.reward = self.reward
        self.observation.done = self.done
        return self.observation


class State(BaseModel):
    episode_id: str | None = None
    step_count: int = Field(0, description="Steps taken, mistakes included.")
    task_id: str | None = None
    cumulative_reward: float = 0.0
    done: bool = False


class AgentEpisode(BaseModel):
    """An episode that an agent plays through a URL of its own."""

    episode_id: str = Field(description="For the trainer's calls. It is of no use without the key.")
    agent_url: str = Field(repr=False, description="All that the agent needs. Whoever has it can play.")
    mcp_url: str = Field(repr=False, description="The same episode as MCP tools.")


class EpisodeStatus(State):
    result: Result | None = Field(description="Null until the episode has ended.")


class Form(BaseModel):
    """A law with unknown constants: a right side for each output, in sympy syntax."""

    equations: dict[str, str]
    constants: list[str]


class TaskInfo(BaseModel):
    """A task as whoever resets may know it. This is more than the agent is told."""

    task_id: str
    version: int
    name: str
    difficulty: str
    description: str
    max_steps: int = Field(description="The most that any of its worlds allows.")
    rubric: dict[str, float] = Field(description="The most that each component gives.")
    levels: list[int]
    default_prior: Prior
    splits: dict[Split, int] = Field(description="How many rows each split lists.")
    family: list[Form] = Field(description="The forms that its laws take, where those are public.")
    max_messages: int | None = Field(description="A cap on a model's messages, where the task sets one.")
    max_calls_per_message: int | None
    versions: list[int] = Field([], description="All that `task_version` may name.")
    default_fit: bool = False
    kind: str = Field("formula", description="The kind of system that its worlds hide.")
    offers: list[str] = Field(["formula"], description="What a player may need of a task.")
    fingerprint: str | None = Field(None, description="Changes when a task that is not built in is edited.")
    has_splits: bool = Field(
        True, description="If not, every split lists the same worlds, and none is held out."
    )
