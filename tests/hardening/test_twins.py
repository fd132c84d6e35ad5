"""The C twins are not proved, so those with few inputs are run on all of them."""

import subprocess

from hardening.sources import C, Flavour, build


def test_rounding_is_right_for_every_input(tmp_path):
    program = build(Flavour("portable"), tmp_path, ["cc", "-O1"], C / "rounding.c")
    subprocess.run([program], check=True)
