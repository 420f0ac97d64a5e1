"""Science Environment: an agent experiments on a hidden universe and submits its law."""

from science_env.environment import Environment, ScienceEnvironment
from science_env.errors import NoEpisodeError, OptionsError, OutageError, ScienceEnvError
from science_env.models import Observation, Result, ScienceAction, State
from science_env.universes import Registry

__all__ = [
    "Environment",
    "NoEpisodeError",
    "Observation",
    "OptionsError",
    "OutageError",
    "Registry",
    "Result",
    "ScienceAction",
    "ScienceEnvError",
    "ScienceEnvironment",
    "State",
]
