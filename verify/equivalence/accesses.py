"""Shows that the new code reaches no address that the old code does not.

Either side may run ahead of the other, so what is unmatched at a branch is carried in the state.
"""

from collections.abc import Hashable, Iterable, Mapping

from ..core.graph import Node, make
from .histories import place_of

Key = tuple[str, Hashable]
"""Names a value of a state: whose it is, and which."""

VERBS = ("read", "write")
# What only the new code has reached; and only the old, in its last two runs that reached any.
OWED, _SPARE, _OLDER = (("accesses", name) for name in ("owed", "spare", "older"))


def _listed(accesses: Iterable[Node]) -> Node:
    return make("list", 0, tuple(accesses))


def none_yet() -> dict[Key, Node]:
    return dict.fromkeys((OWED, _SPARE, _OLDER), _listed(()))


def balanced(
    carried: Mapping[Key, Node], old: Iterable[Node], new: Iterable[Node]
) -> dict[Key, Node]:
    """An invariant may have put an unknown for an access or a list. That excuses nothing."""
    owed = carried[OWED].args if carried[OWED].op == "list" else (carried[OWED],)
    wanted, made = [*owed, *new], [*old]
    spare, older = ([x for x in carried[name].args if x.op in VERBS] for name in (_SPARE, _OLDER))
    early = _uncovered(wanted, [*older, *spare])  # an address may come in every iteration
    return {
        OWED: _listed(_uncovered(early, [*older, *spare, *made])),
        _SPARE: _listed(_uncovered(made, early) if made else _uncovered(spare, wanted)),
        _OLDER: _listed(_uncovered(spare if made else older, wanted)),
    }


def _uncovered(wanted: list[Node], given: list[Node]) -> list[Node]:
    known = {access for access in given if access.op in VERBS}
    if not (wanted := [access for access in wanted if access not in known]):
        return []
    reached = {(x.op, place_of(x).plus(byte)) for x in known for byte in range(x.width // 8)}
    aligned = {(place_of(x).base, place_of(x).offset % x.value, x.value) for x in known}

    def is_covered(access: Node) -> bool:
        place, align = place_of(access), access.value
        is_aligned = align == 1 or any(
            base is place.base and sure % align == 0 and (place.offset - offset) % align == 0
            for base, offset, sure in aligned
        )
        places = map(place.plus, range(access.width // 8))
        return is_aligned and all((access.op, byte) in reached for byte in places)

    return [access for access in wanted if access.op not in VERBS or not is_covered(access)]
