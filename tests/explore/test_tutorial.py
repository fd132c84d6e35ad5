import re
import shlex
from pathlib import Path

import pytest
from explore.small import asmloom_command

from asmloom.generator.describe.machine import Core, Form, Isa, Stalls, Timing

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.slow
def test_the_tutorials_commands_make_a_library():
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / "tutorial.md").read_text(), re.DOTALL)
    said = {}
    for line in "".join(blocks).splitlines():
        program, verb, *words = shlex.split(line.replace("--budget 5m", "--budget 15s"))
        done = asmloom_command(verb, *words)
        assert (program, done.returncode) == ("asmloom", 0), done.stderr
        said[verb] = done.stdout
    assert said.keys() == {"init", "build", "show", "explore", "adopt", "optimize"}
    assert re.search(r"(\d\d+) of \1 kernels proved", said["build"])
    for path in "build/libasmloom_mldsa.a", "ntt.html", "sweeps/zen2/ntt/results.html":
        assert Path(path).stat().st_size


@pytest.mark.parametrize("table", [Core, Timing, Stalls, Isa, Form])
def test_the_reference_has_every_key(table):
    named = set(re.findall(r"`(\w+)", (DOCS / "models.md").read_text()))
    assert table.model_fields.keys() <= named
