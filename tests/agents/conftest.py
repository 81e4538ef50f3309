import json
import os
import subprocess

import pytest
import stand_in


class Machine:
    """A home and a project of their own, with one agent that is pointed at the stand-in."""

    def __init__(self, folder, model):
        self.home, self.project, self.model = folder / "home", folder / "project", model
        self.url = f"http://127.0.0.1:{model.server_port}"
        # Whatever else an agent tries to reach goes to the stand-in too, which refuses it.
        proxies = {"HTTPS_PROXY": self.url, "HTTP_PROXY": self.url, "NO_PROXY": "127.0.0.1,localhost"}
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(self.home), "PWD": str(self.project), "LANG": "C.UTF-8", **proxies}
        self.home.mkdir()
        self.project.mkdir()
        self.run("git", "init", "-q")

    def write(self, path, content):
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))

    def run(self, *command):
        options = {"cwd": self.project, "env": self.environment, "stdin": subprocess.DEVNULL, "timeout": 180}
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    def converse(self, command, call):
        """Gives all that the model was sent."""
        self.model.requests.clear()
        self.model.call = call
        self.last = self.run(*command)
        return "\n".join(self.model.requests)


@pytest.fixture
def machine(tmp_path):
    model = stand_in.start()
    yield Machine(tmp_path, model)
    model.shutdown()
