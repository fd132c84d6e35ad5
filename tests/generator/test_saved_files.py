"""Files as people save them give the same result, or a message that names the cause."""

import json
import re
import shutil
from pathlib import Path

import pytest

import asmloom
from asmloom.generator.files import PACKAGE
from asmloom.generator.reading import read_toml
from asmloom.verify import VerifyError, load_contract
from asmloom.verify.image import load_image
from asmloom.verify.isa import load_isa

STORED = Path(__file__).parents[1] / "project/format1"
TEMPLATE = "templates/avx2/vector/modular.jinja"
MANIFEST = "export/asmloom-manifest.json"
CONTRACT = "export/product.contract.toml"
FILES = [
    "sample.toml",
    "models/cores/sample.toml",
    "models/isa/avx2.toml",
    "out/sample/product.schedule.json",
    TEMPLATE,
    CONTRACT,
    MANIFEST,
]
COMMENTS = {".toml": "# größe ± é\n", ".jinja": "{# größe ± é #}\n", ".S": "// größe ± é\n"}


def save(path, encoding):
    """With a comment, tabs and CRLF."""
    text = COMMENTS.get(path.suffix, "") + path.read_text(encoding="utf-8")
    path.write_text(re.sub(r"(?m)^([\w.]*) +", r"\1\t", text), encoding, newline="\r\n")


@pytest.fixture
def stored(workspace, monkeypatch):
    """A user's folder with every kind of file. Its export is of an earlier day."""
    shutil.copytree(STORED, workspace, dirs_exist_ok=True)
    for name in TEMPLATE, "models/isa/avx2.toml":
        Path(name).parent.mkdir(parents=True)
        shutil.copy(PACKAGE / name, name)
    monkeypatch.setenv("ASMLOOM_SCHEDULER", "none")  # so that a schedule which is missed shows


def read_everything():
    contract = load_contract(CONTRACT)
    asmloom.export("Sample", "export")  # without force: the manifest must vouch for each file
    return contract, Path("export/product.S").read_text()


@pytest.mark.usefixtures("stored")
def test_files_from_windows_give_the_same_export(workspace, monkeypatch):
    monkeypatch.chdir(shutil.copytree(workspace, workspace.with_name("clean")))
    expected = read_everything()
    monkeypatch.chdir(workspace)
    for name in set(FILES) - {CONTRACT}:
        save(Path(name), "utf-8-sig")
    Path("models/cores/sample.toml").rename("models/cores/SAMPLE.TOML")
    contract, assembly = read_everything()
    assert (contract, assembly.replace("SAMPLE", "sample")) == expected
    before = load_contract(CONTRACT)
    save(Path(CONTRACT), "utf-8-sig")
    assert load_contract(CONTRACT) == before


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize(
    ("name", "encoding"),
    [(name, "utf-16") for name in FILES] + [(n, "latin-1") for n in FILES if "json" not in n],
)
def test_another_encoding_is_named(name, encoding):
    save(Path(name), encoding)
    with pytest.raises((asmloom.InputError, VerifyError), match="save it as UTF-8") as refusal:
        read_everything()
    assert Path(name).name in str(refusal.value)


def with_format(path, version):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".json":
        data = {key: value for key, value in json.loads(text).items() if key != "format"}
        path.write_text(json.dumps(data | ({"format": version, "novelty": 1} if version else {})))
    else:
        head = f"format = {version}\nnovelty = 1\n" if version else ""
        path.write_text(head + text.replace("format = 1\n", ""), encoding="utf-8")


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize("name", sorted(set(FILES) - {TEMPLATE}))
def test_a_later_format_is_refused_and_kept(name):
    with_format(Path(name), 2)
    later = Path(name).read_bytes()
    with pytest.raises((asmloom.InputError, VerifyError), match=rf"{name}: format = 2.*upgrade"):
        read_everything()
    assert Path(name).read_bytes() == later


@pytest.mark.usefixtures("stored")
def test_an_absent_format_is_the_first():
    for name in set(FILES) - {TEMPLATE, CONTRACT}:
        with_format(Path(name), None)
    assert "scheduler: none" not in read_everything()[1]
    before = load_contract(CONTRACT)
    with_format(Path(CONTRACT), None)
    assert load_contract(CONTRACT) == before


@pytest.mark.parametrize("core", ["zen3", "icelake", "cortex-a72", "cortex-m4"])
def test_assembly_gives_the_same_object(core):
    source = Path(shutil.copy(PACKAGE / f"out/{core}/unpack_t1.S", "größe (2).S"))
    contract, clean = (
        load_contract(PACKAGE / f"out/{core}/unpack_t1.contract.toml"),
        source.read_bytes(),
    )

    def assembled(encoding):
        source.write_bytes(clean)
        if encoding:
            save(source, encoding)
        return load_image(source, contract.symbol, load_isa(contract.isa)).identity()

    assert assembled(None) == assembled("utf-8-sig") == assembled("latin-1")
    with pytest.raises(VerifyError, match="if it is UTF-16, save it as UTF-8"):
        assembled("utf-16")


def test_any_line_ending_will_do():
    clean = PACKAGE / "out/zen3/unpack_t1.contract.toml"
    Path("k.toml").write_bytes(clean.read_bytes().replace(b"\n", b"\r"))
    assert load_contract("k.toml") == load_contract(clean)
    assert read_toml(Path("k.toml")) == read_toml(clean)


def test_a_character_that_cannot_be_seen_is_shown(target, example):
    with pytest.raises(asmloom.InputError, match=re.escape(r"'q =\xa012289'")):
        asmloom.generate(target(example.replace("q = ", "q =\N{NO-BREAK SPACE}")))
