from generator.conftest import run, target, workspace

__all__ = ["run", "target", "workspace"]
