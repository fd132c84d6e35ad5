"""asmloom replaces and removes only what it wrote, and clears up after its own kills."""

import multiprocessing
import os
import shutil
import signal
from itertools import count
from pathlib import Path

import pytest

import asmloom
from asmloom.generator.export.manifest import NAME, exported_folders, with_manifest, write_exports
from asmloom.generator.files import staging, write_files
from asmloom.generator.generate import generate, staleness, store
from asmloom.generator.ownership import require_marked, require_own_library
from asmloom.generator.target import load_target

FORK = multiprocessing.get_context("fork")
OUT = Path("out/mine")
BY_HAND = "// my own work\n"


def describe(kernel, bits=10):
    table = f'{{ kind = "lanewise", recipe = "unpack", parameters.bits = {bits} }}'
    Path("mine.toml").write_text(f'core = "zen3"\nkernels.{kernel} = {table}')
    return "mine.toml"


def contents(folder):
    return {p.relative_to(folder): p.is_dir() or p.read_bytes() for p in Path(folder).rglob("*")}


def killed(action, fatal):
    """Runs `action` up to its `fatal`-th change to a folder. Says whether it had so many."""

    def dying():
        changes = count()

        def counted(function):
            def change(*arguments, **keywords):
                if next(changes) == fatal:
                    os.kill(os.getpid(), signal.SIGKILL)
                return function(*arguments, **keywords)

            return change

        for name in "replace", "unlink", "mkdir", "rmdir", "fsync":
            setattr(os, name, counted(getattr(os, name)))
        action()

    process = FORK.Process(target=dying)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


def test_generate_removes_its_own_leftovers_and_nothing_else():
    asmloom.generate(describe("old"))
    for suffix in ".S", ".contract.toml", ".schedule.json":
        shutil.copy(OUT / f"old{suffix}", OUT / f"backup{suffix}")
        (OUT / f"by_hand{suffix}").write_text(BY_HAND)
    (OUT / "derived.S").write_text((OUT / "old.S").read_text().replace("_old", "_derived"))
    (OUT / "folder.S").mkdir()
    theirs = {path: data for path, data in contents(OUT).items() if "old." not in path.name}
    asmloom.generate(describe("new"))
    assert theirs.items() <= contents(OUT).items()
    assert not [*OUT.glob("old.*")]
    assert asmloom.check("mine") == ()


@pytest.mark.parametrize("name", ["k.S", "k.contract.toml"])
def test_generate_does_not_replace_a_file_of_the_users(name):
    write_files(OUT, {name: BY_HAND})
    with pytest.raises(asmloom.InputError, match=f"did not write .*{name}"):
        asmloom.generate(describe("k"))
    assert contents(OUT) == {Path(name): BY_HAND.encode()}
    (OUT / name).unlink()
    assert asmloom.generate(describe("k")) == asmloom.generate(describe("k", bits=12))


def test_a_library_replaces_only_an_earlier_one():
    library = {"api.h": b"/* asmloom 2 */", "libasmloom_x.so": b"\x7fELF2", "libf.so": b"\0my_f 2"}
    write_files(OUT, {name: data.replace(b"2", b"1") for name, data in library.items()})
    require_own_library(OUT, library, "my_")
    for name in library:
        write_files(OUT, library | {name: BY_HAND})
        with pytest.raises(asmloom.InputError, match=f"did not write {OUT / name},"):
            require_own_library(OUT, library, "my_")


@pytest.mark.parametrize("name", ["results.json", "results.csv", "results.html"])
def test_a_sweep_does_not_replace_results_of_the_users(name):
    write_files(Path("sweep"), {name: BY_HAND})
    with pytest.raises(asmloom.InputError, match=f"did not write sweep/{name}"):
        asmloom.explore(describe("k"), "k", ranges={"unroll": [1]}, output="sweep", jobs=1)
    assert contents("sweep") == {Path(name): BY_HAND.encode()}


def test_a_sweep_vouches_for_its_companions():
    write_files(OUT, {"table.json": "ours", "table.csv": ""})
    require_marked(OUT / "table.json", "ours", OUT / "table.csv")


def test_a_replaced_file_keeps_its_permissions():
    Path(describe("k")).chmod(0o600)
    write_files(Path(), {"mine.toml": BY_HAND})
    assert Path("mine.toml").stat().st_mode & 0o777 == 0o600


def test_the_drafts_of_a_live_run_stay():
    with staging(OUT) as drafts:
        write_files(OUT, {})
        assert drafts.is_dir()
    assert contents(OUT) == {}


def export(folder, version):
    files = {"same.h": "", "changed.c": version, f"{version}.S": "", "example/main.c": version}
    files = with_manifest(files, "mine", (), {}, {}, chain_checked=False)
    write_exports({Path(folder): files}, force=False)


@pytest.mark.parametrize("afterwards", ["second", "third"])
def test_an_export_after_a_kill_ends_as_an_unbroken_one(afterwards):
    export("unbroken", afterwards)
    for fatal in count():
        export(folder := f"export{fatal}", "first")
        if not killed(lambda folder=folder: export(folder, "second"), fatal):
            break
        export(folder, afterwards)
        assert contents(folder) == contents("unbroken")
    assert fatal > 10


def test_half_an_export_does_not_verify(monkeypatch):
    export("export", "first")
    replace = os.replace
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(os, "replace", lambda a, b: 1 / 0 if NAME in str(b) else replace(a, b))
        export("export", "second")
    with pytest.raises(asmloom.InputError, match="was interrupted"):
        asmloom.verify("export")
    export("export", "second")
    assert exported_folders(Path("export")) == [Path("export")]


@pytest.mark.slow
@pytest.mark.parametrize("only_new", [False, True], ids=["generate", "export"])
def test_storing_after_a_kill_ends_as_an_unbroken_run(only_new):
    def action():
        store(generate(load_target("mine"), ["new"], lambda _: None), only_new)

    asmloom.generate(describe("old"))
    shutil.copytree("out", "before")
    describe("new", bits=12)
    action()
    unbroken = contents(OUT)
    for fatal in count():
        shutil.rmtree("out")
        shutil.copytree("before", "out")
        if not killed(action, fatal):
            break
        action()
        assert contents(OUT) == unbroken
    assert fatal > 5


def test_stale_code_is_named():
    def stale(kernel, bits, **options):
        fresh = generate(load_target(describe(kernel, bits)), [kernel], lambda _: None)
        return [line.rpartition("/")[2] for line in staleness(fresh, **options)]

    assert stale("k", 10) == []
    asmloom.generate("mine")
    assert stale("k", 10) == []
    assert stale("k", 12) == ["k.S differs", "k.contract.toml differs"]
    assert stale("other", 10)[0] == "k.S is not generated any more"
    assert stale("other", 10, whole=False) == []
