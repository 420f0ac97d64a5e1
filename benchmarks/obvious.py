"""The obvious build of the easy task, to compare with: OpenEnv's server, sympify and lambdify.

It grades R² alone, and runs whatever it is sent as Python, so it listens on loopback only.
"""

import os
from typing import Any

import numpy as np
import sympy
import uvicorn
from openenv.core.env_server import create_fastapi_app
from openenv.core.env_server.interfaces import Environment
from openenv.core.env_server.types import Action, Observation, State

STEPS = 25


class Move(Action):
    action_type: str
    inputs: dict[str, float] = {}  # noqa: RUF012
    equation: str = ""


class View(Observation):
    description: str = "Find the hidden law that gives ω from α and β, then submit it."
    input_ranges: dict[str, tuple[float, float]] = {"α": (-5, 5), "β": (-5, 5)}  # noqa: RUF012
    experiment_log: list[dict[str, Any]]
    steps_used: int
    steps_remaining: int


class Harmonic(Environment[Move, View, State]):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def reset(self, seed: int | None = None, episode_id: str | None = None, **options: Any) -> View:
        self._random = np.random.default_rng(seed)
        self._linear, self._quadratic = self._random.uniform(-5, 5, 2)
        self._log: list[dict[str, Any]] = []
        return self._view(0.0, done=False)

    def step(self, action: Move, timeout_s: float | None = None, **options: Any) -> View:
        if action.action_type == "submit":
            return self._view(self._r2(action.equation), done=True)
        reading = float(self._law(action.inputs["α"], action.inputs["β"]) + self._random.normal(0, 0.02))
        self._log.append({"inputs": action.inputs, "outputs": {"ω": reading}, "step": len(self._log) + 1})
        return self._view(0.0, done=False)

    @property
    def state(self) -> State:
        return State(step_count=len(self._log))

    def _law(self, alpha: Any, beta: Any) -> Any:
        return self._linear * alpha + self._quadratic * beta**2

    def _r2(self, equation: str) -> float:
        claim = sympy.lambdify(sympy.symbols("α β"), sympy.sympify(equation.split("=")[-1]), "numpy")
        points = self._random.uniform(-5, 5, (2, 200))
        truth = self._law(*points)
        return max(0.0, 1 - float(np.mean((claim(*points) - truth) ** 2) / np.var(truth)))

    def _view(self, reward: float, *, done: bool) -> View:
        used = len(self._log)
        return View(
            experiment_log=self._log, steps_used=used, steps_remaining=STEPS - used, reward=reward, done=done
        )


if __name__ == "__main__":
    app = create_fastapi_app(Harmonic, Move, View, max_concurrent_envs=20_000)
    uvicorn.run(app, host="127.0.0.1", port=int(os.environ["PORT"]), log_level="critical")
