"""Every stored kernel is proved. The cache spares those that another test has proved."""

from pathlib import Path

import pytest

from asmloom.verify import check_folder

OUT = Path(__file__).parents[2] / "out"


@pytest.mark.parametrize("target", sorted(path.name for path in OUT.glob("[!.]*")))
def test_every_kernel_is_proved(target):
    assert [report for report in check_folder(OUT / target) if not report.passed] == []
