"""The runtime without a scheme: its sponge, jobs and shared lanes give what hashlib does."""

import hashlib
import re
import struct
import subprocess
from dataclasses import astuple, dataclass
from random import Random

import pytest
from library.standard import noise
from library.targets import HARNESS, TARGETS

from asmloom.generator.files import PACKAGE, write_files
from asmloom.generator.target import load_target
from asmloom.schemes.libraries import generate_all, generated_kernels, library_bundle

# As in hashes.c and the runtime's headers.
DATA, STREAM_JOBS, OUT_BYTES, MAX_STREAMS, MAX_TOGETHER = noise("data", 2048), 12, 7 * 168, 4, 8
REPLY_BYTES = (MAX_STREAMS * STREAM_JOBS + 1 + MAX_TOGETHER) * OUT_BYTES
FUNCTIONS = {
    (168, 0x1F): "shake_128",
    (136, 0x1F): "shake_256",
    (144, 0x06): "sha3_224",
    (136, 0x06): "sha3_256",
    (104, 0x06): "sha3_384",
    (72, 0x06): "sha3_512",
}
# A shipped target, a change to its kernels, and a field that the table of kernels must then have.
BACK_ENDS = {
    "portable": ("portable", "", "single"),
    "hybrid": ("zen3", "", "hybrid"),
    "four lanes": ("zen3", "keccak_hybrid.portable = true", "blocks"),
    "waves of four": ("zen3", "keccak_runs.portable = false", "runs"),
    "waves of eight": ("icelake", "", "half_runs"),
    "two lanes": ("cortex-a72", "", "hybrid"),
    "interleaved": ("cortex-m4", "", "squeeze_128"),
}
SLOW = ("two lanes", "interleaved")


@dataclass(frozen=True)
class Hash:
    rate: int = 0
    padding: int = 0
    start: int = 0
    in_len: int = 0
    out_len: int = 0

    def output(self, added=0):
        """`added` goes to the nonce: the bytes after the last whole word."""
        given, odd = DATA[self.start :][: self.in_len], self.in_len % 8
        whole = self.in_len - odd
        nonce = int.from_bytes(given[whole:], "little") + added
        name = FUNCTIONS[self.rate, self.padding]
        state = hashlib.new(name, given[:whole] + nonce.to_bytes(odd, "little"))
        return state.digest(self.out_len) if "shake" in name else state.digest()[: self.out_len]


@dataclass(frozen=True)
class Stream:
    hash: Hash = Hash()
    rows: int = 0
    columns: int = 0
    row_step: int = 0
    column_step: int = 0
    blocks: int = 0
    takes_runs: bool = False

    def outputs(self):
        return [
            self.hash.output(row * self.row_step + column * self.column_step)
            for row in range(self.rows)
            for column in range(self.columns)
        ]


def any_hash(random, function=None, in_len=None):
    rate, padding = function or random.choice([*FUNCTIONS])
    in_len = random.randrange(1600) if in_len is None else in_len
    digest_bytes = hashlib.new(FUNCTIONS[rate, padding]).digest_size
    # The nonce's last byte leaves room for what the jobs add.
    starts = [start for start in range(64) if DATA[start + in_len - 1] < 200]
    out_len = digest_bytes or random.choice([random.randint(1, OUT_BYTES), rate, 3 * rate])
    return Hash(rate, padding, random.choice(starts), in_len, out_len)


def any_stream(random, function=None, in_len=None):
    function = function or random.choice([*FUNCTIONS])
    in_len = random.randrange(function[0]) if in_len is None else in_len
    steps = [[0, 0], [4, 1], [256, 1]][min(in_len % 8, 2)]
    random.shuffle(steps)
    return Stream(
        any_hash(random, function, in_len),
        rows=random.randint(1, 3),
        columns=random.randint(1, 4),
        row_step=steps[0],
        column_step=steps[1],
        blocks=random.randint(1, 5),
        takes_runs=random.random() < 0.5,
    )


def encoded(streams, serial, hashes):
    words = [len(streams), len(hashes)]
    for stream in streams + [Stream()] * (MAX_STREAMS - len(streams)):
        words += [*astuple(stream.hash), *astuple(stream)[1:]]
    for one in [serial, *hashes] + [Hash()] * (MAX_TOGETHER - len(hashes)):
        words += astuple(one)
    return struct.pack(f"<{len(words)}I", *words) + DATA


def expected(streams, serial, hashes):
    groups = [stream.outputs() for stream in streams] + [[]] * (MAX_STREAMS - len(streams))
    parts = [(outputs, STREAM_JOBS) for outputs in groups]
    parts.append(([one.output() for one in (serial, *hashes)], 1 + MAX_TOGETHER))
    return b"".join(
        b"".join(out.ljust(OUT_BYTES, b"\0") for out in outputs).ljust(room * OUT_BYTES, b"\0")
        for outputs, room in parts
    )


@pytest.fixture(
    scope="module",
    params=[pytest.param(n, marks=[pytest.mark.slow] * (n in SLOW)) for n in BACK_ENDS],
)
def check(request, tmp_path_factory):
    """Runs cases of (streams, a serial hash, hashes that share the lanes), and compares."""
    base, change, field = BACK_ENDS[request.param]
    (host,) = (target for target in TARGETS if target.name == base)
    if obstacle := host.obstacle():
        pytest.skip(obstacle)
    folder = tmp_path_factory.mktemp("runtime")
    description = folder / "mine.toml"
    lines = [f'extends = "{base}"', 'scheduler = "list"', 'library = { cs = "ntt", ct0 = "ntt" }']
    description.write_text("\n".join([*lines, "[kernels]", change]), encoding="utf-8")
    target = load_target(description)
    wanted = [name for name in generated_kernels(target) if name.startswith("keccak")]
    files = library_bundle(target, generate_all(target, wanted=wanted))
    assert f".{field} = " in files["runtime_backend.c"]
    write_files(folder, {n: t for n, t in files.items() if n.startswith(("runtime_", "keccak"))})
    sources = [HARNESS / "hashes.c", HARNESS / host.platform, *folder.glob("*.[cS]")]
    options = ["-O1", "-DASMLOOM_VERIFY_ONLY", "-I", folder, "-o", folder / "harness"]
    subprocess.run([*host.compiler, *options, *sources], check=True)

    def run(cases):
        given = b"".join(encoded(*case) for case in cases)
        replies = subprocess.check_output(host.command(folder), input=given, timeout=120)
        for number, case in enumerate(cases):
            agrees = replies[number * REPLY_BYTES : (number + 1) * REPLY_BYTES] == expected(*case)
            assert agrees, case

    return run


def test_a_job_is_any_input_shorter_than_the_rate(check):
    random = Random(1)
    streams = [any_stream(random, f, in_len) for f in FUNCTIONS for in_len in range(f[0])]
    random.shuffle(streams)
    starts = range(0, len(streams), MAX_STREAMS)
    check([(streams[i : i + MAX_STREAMS], any_hash(random), []) for i in starts])


def test_long_hashes_share_the_lanes_with_each_other_and_with_jobs(check):
    random = Random(2)

    def case(streams, hashes):
        jobs = [any_stream(random) for _ in range(streams)]
        return jobs, any_hash(random), [any_hash(random) for _ in range(hashes)]

    check([case(s, h) for s in range(MAX_STREAMS + 1) for h in [*range(MAX_TOGETHER + 1)] * 4])


def test_a_long_hash_may_end_anywhere_in_a_block(check):
    random = Random(3)
    cases = [
        [any_hash(random, f, max(blocks * f[0] + extra, 0)) for extra in range(-4, 4)]
        for f in FUNCTIONS
        for blocks in range(4)
    ]
    check([([], hashes[4], hashes) for hashes in cases])


def test_the_runtime_names_no_scheme():
    paths = [*(PACKAGE / "runtime").rglob("*.[ch]"), *PACKAGE.glob("templates/library/runtime_*")]
    assert paths
    for path in paths:
        assert not re.search(r"(?i)ml-?(dsa|kem)|dilithium|kyber", path.read_text("utf-8")), path
