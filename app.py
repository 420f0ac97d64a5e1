"""`python app.py` serves the environment. Other launchers can run `science_env.app:app`."""

import sys

from science_env.errors import ScienceEnvError
from science_env.server import create_app
from science_env.server.launch import serve

try:
    app = create_app()
    if __name__ == "__main__":
        serve(app)
except ScienceEnvError as error:
    sys.exit(f"science-env: {error}")
