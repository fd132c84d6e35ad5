"""What each folder must not do."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def imports_from_outside(folder):
    for path in (ROOT / folder).rglob("*.py"):
        depth = len(path.relative_to(ROOT / folder).parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            match node:
                case ast.ImportFrom(level=level) if level > depth:
                    yield path
                case ast.ImportFrom(level=0, module=module) if module.startswith("asmloom"):
                    yield path
                case ast.Import(names=names) if any(n.name.startswith("asmloom") for n in names):
                    yield path


def files_matching(folder, glob, pattern):
    paths = [path for path in (ROOT / folder).rglob(glob) if path.is_file()]
    assert paths
    return [path for path in paths if re.search(pattern, path.read_text(encoding="utf-8"))]


@pytest.mark.parametrize("folder", ["generator", "verify"])
def test_the_generator_and_the_checker_share_no_code(folder):
    assert list(imports_from_outside(folder)) == []


def test_the_checker_does_not_read_the_models():
    assert files_matching("verify", "*.py", r"""models/|["']models["']""") == []


def test_python_spells_no_instruction():
    pattern = r"""["'](vp(add|sub|mul|xor|shuf)\w+|vmov\w+|sqrdmulh|smlal|umull|rorx)\b"""
    assert files_matching("generator", "*.py", pattern) == []


def test_the_library_has_no_intrinsics_no_heap_and_no_floating_point():
    pattern = r"intrin\.h|arm_neon\.h|vector_size|\b(malloc|calloc|alloca)\(|\b(float|double) \w+ ="
    assert files_matching("schemes", "*.[ch]", pattern) == []
