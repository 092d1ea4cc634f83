"""Running the commands that a page of the manual shows."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from support.commands import Running

ROOT = Path(__file__).parents[2]
_ELSEWHERE = ("make", "pip", "docker", "kubectl")  # Other tests cover these, as far as they can.


def follow(page, folder, monkeypatch, **ours):
    """What each command printed, in order. `ours` has our address for each of the page's."""
    text = "\n".join(re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    for theirs, own in ours.items():
        assert theirs in text
        text = text.replace(theirs, own)
    printed = []
    for program, *words in filter(None, (shlex.split(line, True) for line in text.splitlines())):
        if program == "export":
            monkeypatch.setenv(*words[0].split("=", 1))
        elif words[0] in ("dashboard", "up"):
            with Running(*words, cwd=folder) as serving:
                serving.wait_for("Dashboard:")
                serving.ctrl_c()
                assert serving.process.returncode == 0, serving.stderr
        elif program not in _ELSEWHERE:
            command = [Path(sys.executable).with_name(program), *words]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
            assert done.returncode == 0, done.stdout + done.stderr
            printed.append(done.stdout)
    return "".join(printed)
