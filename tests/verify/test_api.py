"""Files, folders, contracts and the cache, as a caller meets them."""

import json
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from asmloom.verify import VerifyError, check_file, check_files, check_folder, load_contract

EXAMPLE = Path(__file__).parents[2] / "examples" / "foreign-kernel"


@pytest.fixture
def files(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "my kernels é")
    return folder / "ntt16.S", folder / "ntt16.contract.toml"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def statuses(report):
    return {finding.property: finding.status for finding in report.findings}


def test_the_example_is_proved(files):
    seen = []
    (report,) = check_folder(files[0].parent, seen.append)
    assert seen == [report]
    assert (report.kernel, report.passed, report.cached) == ("ntt16", True, False)
    assert list(statuses(report).values()) == ["proved"] * 5 + ["tested"]
    assert json.loads(json.dumps(asdict(report)))["findings"][0]["property"] == "function"


def test_the_cache_follows_object_bytes_and_contract(files, tmp_path):
    source, contract = files
    assert not check_file(*files).cached
    edit(source, "ntt16:", "\n\n// moved down\nntt16:")
    assert check_file(*files).cached
    for entry in (tmp_path / "cache").rglob("*.json"):
        entry.write_text("[]")
    assert not check_file(*files).cached
    edit(source, "58728449", "58728451")
    assert not check_file(*files).passed
    edit(source, "58728451", "58728449")
    edit(contract, "25300000", "20000000")
    report = check_file(*files)
    assert (report.passed, statuses(report)["bounds"]) == (False, "failed")


def test_the_cache_follows_what_only_the_linker_sees(files):
    assert check_file(*files).passed
    edit(files[0], ".globl ntt16", ".weak ntt16")
    assert not check_file(*files).passed


def test_a_wrong_order_is_not_inferred(files):
    edit(files[1], "order = [0, 4,", "order = [4, 0,")
    report = check_file(*files)
    assert not report.passed
    assert "ntt16.S:" in report.findings[0].detail


def test_an_object_file_without_line_numbers(files):
    source, contract = files
    subprocess.run(["cc", "-c", source, "-o", source.with_suffix(".o")], check=True)
    assert check_file(source.with_suffix(".o"), contract).passed
    edit(contract, "align = 32", "align = 16")
    assert ".text+0x" in check_file(source.with_suffix(".o"), contract).findings[2].detail


def test_files_saved_on_windows(files):
    for path in files:
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert check_file(*files).passed


def test_a_script_needs_no_main_guard(files, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, asmloom.verify\nv = sys.modules['asmloom.verify']\n"
        "print([r.passed for r in v.check_files([sys.argv[1:]] * 3)])\n"
    )
    done = subprocess.run([sys.executable, script, *files], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[True, True, True]\n", "")


@pytest.mark.parametrize(
    ("removed", "message"),
    [([0], "has no assembly"), ([1], "has no contract"), ([0, 1], "holds no .S file")],
)
def test_an_incomplete_folder_is_no_pass(files, removed, message):
    for index in removed:
        files[index].unlink()
    with pytest.raises(VerifyError, match=message):
        check_folder(files[0].parent)


@pytest.mark.parametrize(
    ("which", "old", "new", "message"),
    [
        (0, "vzeroupper", "vzeroupperr", r"ntt16\.S:\d+: .*vzeroupperr"),
        (1, '"ntt16"', '"ntt61"', "no symbol 'ntt61'; did you mean 'ntt16'"),
        (1, "align", "aling", r"arguments\[0\]: unknown key 'aling'; did you mean 'align'"),
        (1, '"x86-64"', '"x86_64"', "did you mean 'x86-64'"),
        (1, "\nisa =", '\nvariable_time = ["immul"]\nisa =', "'immul'; did you mean 'imul'"),
        (1, "\nisa =", '\nextensions = ["avx22"]\nisa =', "'avx22'; did you mean 'avx2'"),
        (1, '"ntt"', '"fft"', "'fft'"),
        (1, "\nn = 16", '\nn = "16"', "function.n: .*'16'"),
        (1, "\nn = 16", "\nn = 16 16", "line 7"),
        (1, "\nn = 16", "\nn =\xa016", r"line 7.*'n =\\xa016'"),
        (1, "\nn = 16", "", "function.n: Field required"),
        (1, "root = ", "root = 1", "does not have order 32"),
        (1, "[0, 4,", "[4, 4,", "each of 0 to 15 once"),
        (1, 'input = "a"', 'input = "b"', "no argument is 'b'"),
        (1, '"read-write"', '"write"', "has no 'input'"),
        (1, "count = 32", "count = 33", "'values' has 32 elements"),
        (1, '"int32"', '"int16"', "within int16"),
        (1, '"int32"', '"float"', "'float' is not intN"),
    ],
)
def test_bad_input_names_its_cause(files, which, old, new, message):
    edit(files[which], old, new)
    with pytest.raises(VerifyError, match=message):
        check_files([files])


@pytest.mark.parametrize(
    ("start", "repeated", "count", "end", "message"),
    [
        ("x = ", "[", 9000, "", "nested more than"),
        ("x = " + "[" * 20, "]", 20, "", "nested more than"),
        ("[x", '. "#"', 500_000, "]", "nested more than"),
        ("format = ", "9", 9000, "", "more than 1024 bits"),
        ("format = 0x", "f", 9000, "", "more than 1024 bits"),
        ("#", " ", 9 << 20, "", "larger than 8 MiB"),
    ],
)
def test_a_deep_or_huge_contract_is_refused(tmp_path, start, repeated, count, end, message):
    (path := tmp_path / "c.toml").write_text(start + repeated * count + end)
    with pytest.raises(VerifyError, match=message):
        load_contract(path)


@pytest.mark.parametrize("formula", ["a / 2", "a % a", "a // 0", "__import__('os')", "a +", "b"])
def test_a_bad_formula_is_refused(tmp_path, formula):
    (path := tmp_path / "c.toml").write_text(
        'symbol = "f"\nisa = "x86-64"\n'
        f'function = {{kind = "lanewise", returns_any = "{formula}"}}\n'
        'arguments = [{name = "a", type = "int8", count = 1, access = "read"}]'
    )
    with pytest.raises(VerifyError, match=r"formula|no argument"):
        load_contract(path)


def test_missing_files_and_tools(files, tmp_path, monkeypatch):
    source, contract = files
    (tmp_path / "text.o").write_text("not an object")
    with pytest.raises(VerifyError, match="not an ELF object"):
        check_file(tmp_path / "text.o", contract)
    with pytest.raises(VerifyError, match="No such file"):
        check_file(tmp_path / "absent.S", contract)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(VerifyError, match="install cc"):
        check_file(source, contract)
