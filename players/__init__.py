"""Agents that play through the public interface alone."""

import re
from copy import copy
from importlib import import_module

from ..errors import OptionsError, quoted
from .base import Player, Verdict

BASELINES = ("grid_lsq", "random_lsq", "grid_sindy")
MODEL_FREE = ("scientist", *BASELINES, "polynomial")
"""Those that play formulas."""
EVERY_BASELINE = (*BASELINES, "fixed_survey", "linear_system", "integral_sindy")
# A module is imported only for its player, so that listing the players loads no solver and no API client.
BUILT_IN = {
    "scientist": ".methods",
    **dict.fromkeys((*BASELINES, "polynomial"), ".baselines.fixed"),
    **dict.fromkeys(("clue_follower", "fixed_survey"), ".anomaly.players"),
    **dict.fromkeys(("linear_system", "integral_sindy"), ".motion.baselines"),
    "teacher": ".teacher.lesson",
}
"""Each name, and the module that has the player among its `PLAYERS`."""

__all__ = ["BASELINES", "EVERY_BASELINE", "MODEL_FREE", "Player", "Verdict", "make_player"]


def make_player(name: str) -> Player:
    """A built-in player, or `model` for the configured chat model, or `model:<name>` for another.

    `model:<name>@<base URL>` is on a server of its own, and `#<VARIABLE>` after that names its key.
    """
    name, *address = re.split(r"@\s*(?=\w+://|[\w.]+:\d+/)", name.strip(), maxsplit=1, flags=re.IGNORECASE)
    agent, _, model = name.partition(":")
    agent = agent.strip().casefold().replace("-", "_")
    if agent == "model":
        from .llm.player import ModelPlayer
        from .llm.settings import ChatSettings

        return ModelPlayer(model.strip() or None, ChatSettings.load(*address))
    if agent not in BUILT_IN or model or address:
        known = ", ".join((*BUILT_IN, "model", "model:<name>", "model:<name>@<base URL>"))
        raise OptionsError(f"Unknown agent {quoted(name)}. The agents are: {known}.")
    players: tuple[Player, ...] = import_module(BUILT_IN[agent], __name__).PLAYERS
    return copy(next(each for each in players if each.name == agent))
