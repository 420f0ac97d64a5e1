"""The settings that choose worlds, shared by the server and by everything that plays in-process."""

from pathlib import Path
from typing import Self

from pydantic import SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from .errors import OptionsError, explain
from .universes import Registry


class WorldSettings(BaseSettings):
    """`SCIENCE_ENV_WORLDS` and `SCIENCE_ENV_SECRET`."""

    model_config = SettingsConfigDict(env_prefix="SCIENCE_ENV_", env_ignore_empty=True)

    worlds: Path | None = None
    secret: SecretStr = SecretStr("")

    @classmethod
    def load(cls) -> Self:
        """The settings in the process's environment."""
        try:
            return cls()
        except ValidationError as error:
            raise OptionsError(f"A setting is wrong. {explain(error)}") from None

    def registry(self) -> Registry:
        """The built-in tasks and those of the world files."""
        return Registry(worlds=self.worlds, secret=self.secret.get_secret_value())
