"""Small kernels of each kind, by the core that they are for."""

PLANTARD = {"ring": "short-kem", "element_bits": 16, "mulmod": "plantard"}
PACKED = {"packed": True}
NTT = PLANTARD | {"kind": "ntt", "merge": [3, 2]}
INVERSE = {"inverse": True, "output": [-1665, 1664]}
FNT = NTT | {"ring": "short-fermat", "mulmod": "unreduced", "reduction": "plantard"}
MATRICES = PLANTARD | {"kind": "matrices"}
BASEMUL = PLANTARD | {"kind": "basemul", "scale": "-inverse(2**32, q)"}
POINTWISE = {"kind": "pointwise", "ring": "short", "terms": 3}
NUSSBAUMER = {"kind": "nussbaumer", "n": 64, "modulus_bits": 13, "rows": 4, "merge": [2]}

PLANS = {
    "packed NTT": ("cortex-m4", NTT | PACKED),
    "packed NTT that must reduce": ("cortex-m4", NTT | PACKED | {"input": [-32000, 32000]}),
    "packed inverse": ("cortex-m4", NTT | PACKED | INVERSE),
    "packed twisted inverse": ("cortex-m7", NTT | PACKED | INVERSE | {"butterfly": "cooley-tukey"}),
    "widened NTT": ("cortex-m3", NTT),
    "widened inverse": ("cortex-m3", NTT | INVERSE),
    "Plantard in 32 bits": ("cortex-m3", NTT | {"element_bits": 32}),
    "Plantard on bits": ("zen3", NTT | {"input": [0, 1]}),
    "widened NTT in AVX2": ("zen3", NTT),
    "widened NTT in AVX-512": ("icelake", NTT),
    "widened NTT in NEON": ("cortex-a72", NTT),
    "FNT": ("cortex-m3", FNT),
    "inverse FNT": ("cortex-m4", FNT | {"inverse": True}),
    "packed matrices": ("cortex-m4", MATRICES | PACKED),
    "widened matrices": ("cortex-m3", MATRICES),
    "packed asymmetric sum": ("cortex-m4", BASEMUL | PACKED | {"asymmetric": True, "terms": 2}),
    "packed in place": ("cortex-m4", BASEMUL | PACKED | {"into": "left"}),
    "widened asymmetric": ("cortex-m3", BASEMUL | {"asymmetric": True}),
    "incomplete pointwise in AVX2": ("zen3", POINTWISE),
    "incomplete pointwise in AVX-512": ("icelake", POINTWISE),
    "incomplete pointwise in NEON": ("cortex-a72", POINTWISE),
    "Nussbaumer in one pass": ("cortex-m4", NUSSBAUMER | {"element_bits": 16}),
    "Nussbaumer in three": (
        "cortex-m3",
        NUSSBAUMER | {"rows": 8, "merge": [1, 1, 1], "splits": 2, "modulus_bits": 28},
    ),
}
