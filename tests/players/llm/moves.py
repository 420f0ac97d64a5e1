"""What a scripted model does in the reference world of `harmonic_world`."""

import json

from ...chat_server import call
from ...evaluation_support import LAW

PROBE = call("run_experiment", inputs={"α": 2, "β": 3})
SUBMIT = call("submit", equation=LAW)
SUBMIT_TEXT = json.dumps({"action_type": "submit", "equation": LAW})
