import pytest


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """Solvers have tests of their own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASMLOOM_SCHEDULER", "list")
