"""GRPO on Science Environment. Every field of TRL's GRPOConfig is a flag:

python examples/train_grpo.py --model Qwen/Qwen3-0.6B --tasks harmonic_world --output_dir runs/grpo
"""

from dataclasses import dataclass, field
from functools import partial

from transformers import HfArgumentParser
from trl import GRPOConfig, GRPOTrainer

from science_env.integrations.trl import ScienceToolEnv, make_dataset


@dataclass
class Job:
    model: str = field(default="Qwen/Qwen3-0.6B", metadata={"help": "Its chat template must support tools."})
    tasks: str = field(default="harmonic_world", metadata={"help": "Task ids with commas, or all."})
    worlds: int = field(default=1000, metadata={"help": "How many of each task."})
    url: str | None = field(default=None, metadata={"help": "A server. Default: in-process."})


def main() -> None:
    parser = HfArgumentParser((Job, GRPOConfig))
    # The budget covers a whole episode: every call, and every result.
    parser.set_defaults(max_completion_length=4096)
    job, config = parser.parse_args_into_dataclasses()
    # A model that reasons at length would use it up before its first experiment.
    config.chat_template_kwargs = config.chat_template_kwargs or {"enable_thinking": False}
    trainer = GRPOTrainer(
        model=job.model,
        args=config,
        train_dataset=make_dataset(job.tasks, range(job.worlds), url=job.url),
        environment_factory=partial(ScienceToolEnv, job.url),
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
