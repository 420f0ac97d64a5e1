"""A grade, as the result that an episode ends with."""

from .equations import to_text
from .graders import NO_CLAIM, Grade
from .models import ResetOptions, Result
from .universes import World


def exact_submit(world: World) -> dict[str, str | float]:
    """The fields of a submit that states the world's law."""
    law, outputs = world.law, world.names.outputs
    fields: dict[str, str | float] = {}
    trees = law.trees
    if law.threshold:
        fields["claimed_threshold"] = law.threshold.value
        if len(outputs) == 1 and law.threshold.input == world.inputs[0].name:
            trees, outputs = tuple(law.filled(regime[0]) for regime in law.regimes), outputs * 2
    equations = [f"{name} = {to_text(tree)}" for name, tree in zip(outputs, trees, strict=True)]
    return {**dict(zip(("equation", "equation_secondary"), equations, strict=False)), **fields}


def result_of(grade: Grade, options: ResetOptions, refused: int, fingerprint: str | None) -> Result:
    world, measured = grade.world, grade.measured
    components = grade.components()
    error = measured.extrapolation_error
    claimed = zip(world.outputs, grade.claim.trees, strict=True)
    return Result(
        score=min(1.0, round(sum(components.values()), 6)),
        components=components,
        r2=round(measured.r2, 6),
        extrapolation_error=error and round(error, 6),
        exact_form=measured.exact_form,
        recovered=grade.recovered,
        submitted=grade.evidence.submitted,
        experiments=len(grade.evidence.probes),
        refused=refused,
        claim={output.name: to_text(tree) for output, tree in claimed if tree is not NO_CLAIM},
        graded_ranges={each.name: each.graded_range for each in world.inputs},
        task_id=grade.task.id,
        task_version=grade.task.version,
        seed=options.seed,
        reference=options.reference,
        level=options.level,
        split=None if options.reference else options.split,
        noise=options.noise,
        prior=options.prior or grade.task.default_prior,
        secret_fingerprint=fingerprint,
        law=exact_submit(world) if options.reveal else None,
    )
