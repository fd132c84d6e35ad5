"""The declassifications that each build may make."""

ALWAYS = {
    "matrix_seed",
    "sampler_count",
    "malformed_key",
    "challenge_places",
    "rejection",
    "accepted_hints",
}
REASONS = ALWAYS | {"sampler_acceptance", "challenge_signs", "failed_check"}


def reasons_of(flavour):
    reasons = set(ALWAYS)
    if flavour.target == "portable":
        reasons.add("sampler_acceptance")
    if flavour.leakage != "strict":
        is_small = "small" in str(flavour)
        reasons |= {"failed_check"} if is_small else {"failed_check", "challenge_signs"}
    return reasons
