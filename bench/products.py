"""Models what each product with the challenge costs a signature, and prints a Markdown table.

    python bench/products.py FOLDER [TARGET ...]

FOLDER keeps the schedules, so a second run is quick.
"""

import argparse
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from asmloom.generator.emit import Scheduled
from asmloom.generator.files import write_files
from asmloom.generator.generate import Generated, store
from asmloom.generator.pipeline import schedule_kernel
from asmloom.generator.provisions import machine_of
from asmloom.generator.target import Target, load_target
from asmloom.generator.tools import run, tools_for
from asmloom.schemes.libraries import generated_kernels, library_bundle
from asmloom.schemes.mldsa.choices import choices_of, methods
from asmloom.schemes.mldsa.parameters import sets
from asmloom.tuning.measure.pricing import Pricer
from asmloom.tuning.measure.trace import Program

BYTE_LANES = "".join(
    f'kernels.cs_{name} = {{ packing = "lanes", word_bits = 8 }}\n' for name in (44, 65, 87)
)
# Each build tries one method for each product.
BUILDS = (
    'library = { cs = "ntt", ct0 = "ntt" }',
    'library = { cs = "sparse", ct0 = "sparse" }',
    'library = { cs = "plantard", ct0 = "crt" }',
    'library = { cs = { 44 = "fnt", 65 = "ntt", 87 = "fnt" }, ct0 = "nussbaumer" }',
)
MOD_Q = r"ntt|ntt_small|inverse_ntt|dot_1|center|cs_\w+|ct0_\d+"
STEPS = Path(__file__).with_suffix(".c").absolute()
Values = Mapping[str, int]  # of a parameter set
Cost = tuple[str, str, str, float]  # product, method, parameter set, cycles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("targets", nargs="*", default=["cortex-m3", "cortex-m4", "cortex-m7"])
    options = parser.parse_args()
    table: dict[tuple[str, str], dict[str, str]] = {}
    for name in options.targets:
        for product, method, parameter_set, cycles in costs(options.folder.absolute(), name):
            row = table.setdefault((product, method), {})
            row[f"{name.removeprefix('cortex-').upper()} {parameter_set}"] = f"{cycles / 1000:.0f}"
    columns = list(table["cs", "ntt"])
    print("| Product | Method |", " | ".join(columns), "|")
    print("|---|---|" + "--:|" * len(columns))
    for (product, method), row in sorted(table.items(), key=lambda entry: entry[0][0]):
        print(f"| `{product}` | {method} |", " | ".join(row.get(c, "") for c in columns), "|")


def costs(folder: Path, name: str) -> Iterator[Cost]:
    def variant(label: str, choice: str) -> Target:
        text = f'extends = "{name}"\nscheduler = "list"\n{choice}\n'
        write_files(folder, {f"{name}-{label}.toml": text})
        return load_target(folder / f"{name}-{label}.toml")

    known: dict[str, Scheduled] = {}
    for choice in BUILDS:
        target = variant("products", choice)
        yield from _priced(_link(_generate(target, known), folder / "build"), target)
    # Most windows of bytes are unaligned, which only a model with stalls prices.
    if machine_of(target).isa.has("multiply_halves") and machine_of(target).core.stalls:
        target = variant("bytes", BYTE_LANES + 'library = { cs = "sparse", ct0 = "ntt" }')
        known = {name: kernel for name, kernel in known.items() if not name.startswith("cs_")}
        program = _link(_generate(target, known), folder / "build")
        for product, method, parameter_set, cycles in _priced(program, target):
            if product == "cs":
                yield product, f"{method}, in bytes", parameter_set, cycles


def _generate(target: Target, known: dict[str, Scheduled]) -> Generated:
    """Only the kernels that products use."""
    composed = {kernel for method in methods().values() for kernel in method.kernels}
    used = [k for k in generated_kernels(target) if k in composed or re.fullmatch(MOD_Q, k)]
    new = {name: schedule_kernel(target, name) for name in used if name not in known}
    store(Generated(target, tuple(new.values())), only_new=True)
    known |= new
    return Generated(target, tuple(known[name] for name in used))


def _link(generated: Generated, folder: Path) -> Program:
    target = generated.target
    files, tools = library_bundle(target, [generated]), tools_for(target)
    write_files(folder, files)
    sources = ["mldsa_backend.c", "mldsa_challenge.c", *(f for f in files if f.endswith(".S"))]
    roots = "-Wl,--gc-sections,--entry=choose,-u,prepare,-u,prepare_challenge,-u,multiply"
    options = ["-I.", "-ffunction-sections", "-nostartfiles", roots, "-o", "steps.elf"]
    run([*tools.compiler, *tools.flags, *options, str(STEPS), *sources], folder=folder)
    return Program(folder / "steps.elf", machine_of(target).isa.architecture, alignment=True)


def _priced(program: Program, target: Target) -> Iterator[Cost]:
    pricer, choices = Pricer(program, machine_of(target)), choices_of(target)

    def cycles(step: str, *arguments: int) -> int:
        return pricer.by_function(program.call(step, *arguments)).total()

    for name, values in sets().items():
        for product, vectors in ("cs", "kl"), ("ct0", "k"):
            fields = program.call("choose", int(name), product == "ct0").result
            each = [cycles("prepare", field) for field in range(fields)]
            total: float = sum(each[i % fields] for v in vectors for i in range(values[v]))
            challenges, groups = _expected_uses(product, values, fields)
            total += challenges * cycles("prepare_challenge") + groups * cycles("multiply")
            yield product, choices.method(product, name), name, total


def _expected_uses(product: str, values: Values, fields: int) -> tuple[float, float]:
    """Challenges and group multiplications in a signature. The first large norm ends an attempt."""
    if product == "ct0":
        return 1, -(-values["k"] // fields)
    reached, groups = 1.0, 0.0
    for count, gamma in (values["k"], values["gamma2"]), (values["l"], 1 << values["z_bits"] - 1):
        for index in range(count):
            groups += reached * (index % fields == 0)
            reached *= ((2 * (gamma - values["beta"]) - 1) / (2 * gamma)) ** 256
    return 1 / reached, groups / reached


if __name__ == "__main__":
    main()
