"""Which coefficients an iteration of a pass holds, and how shuffles make them meet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from ...describe.machine import Shuffle
from ..shared.layout import Goal, Layout, Leg, exactly, route

Visit = tuple[int, Sequence[int]]  # a stage of the pass, and the tile's vectors that go through it


@dataclass(frozen=True)
class Tile:
    """The coefficients of one iteration: 2^bits vectors, `stride` coefficients apart."""

    n: int
    lanes: int
    stride: int
    bits: int

    @property
    def vectors(self) -> int:
        return 1 << self.bits

    @property
    def span(self) -> int:
        return self.stride << self.bits

    @property
    def origins(self) -> list[int]:
        """The first coefficient of each iteration."""
        blocks, columns = range(0, self.n, self.span), range(0, self.stride, self.lanes)
        return [block + column for block in blocks for column in columns]

    def offsets(self, vector: int, layout: Layout) -> list[int]:
        """Of the coefficient in each lane, from the iteration's origin."""
        if self.stride > self.lanes:
            return [vector * self.stride + lane for lane in range(self.lanes)]
        start = vector * self.lanes % len(layout)
        return [vector * self.lanes - start + x for x in layout[start : start + self.lanes]]

    def partners(self, distances: Sequence[int], layout: Layout) -> list[int]:
        """What to add to the number of a butterfly's first vector for each, in memory's order."""
        found = [0]
        for distance in sorted(distances):
            shuffled = self.stride == self.lanes and _apart(layout, self.lanes, distance)
            found += [vector + (shuffled or distance // self.stride) for vector in found]
        return found

    def depth_first(self, stages: Sequence[Sequence[int]], splits_first: bool) -> Iterator[Visit]:
        """Finishes each part of the tile before the next, so that few values are live at once.

        The first stage leaves independent parts, or else the last one joins them. Splitting on the
        side of the multiplication keeps the butterflies of one twiddle together.
        """

        def visits(ats: range, vectors: Sequence[int]) -> Iterator[Visit]:
            if not ats:
                return
            at, rest = (ats[0], ats[1:]) if splits_first else (ats[-1], ats[:-1])
            partners = self.partners(stages[at], tuple(range(self.lanes)))
            firsts = [vector for vector in vectors if not vector & partners[-1]]
            own = [(at, [first + partner for partner in partners]) for first in firsts]
            parts = [x for p in partners for x in visits(rest, [first + p for first in firsts])]
            yield from own + parts if splits_first else parts + own

        return visits(range(len(stages)), range(self.vectors))


@dataclass(frozen=True)
class Move:
    """A shuffle of each two vectors whose numbers differ by `apart`.

    With no shuffle, vectors merely trade numbers: those that have just one of the bits of `apart`.
    """

    shuffle: str | None
    apart: int

    def traded(self, vector: int) -> int:
        return vector ^ self.apart if (vector & self.apart).bit_count() == 1 else vector


class Router:
    """Finds the shuffles within each group of two, four or eight neighbouring vectors."""

    def __init__(self, shuffles: Mapping[str, Shuffle], lanes: int, group: int) -> None:
        self._lanes, self.natural = lanes, tuple(range(group * lanes))
        self.moves: dict[str, Move] = {}
        self._effects: dict[str, Shuffle] = {}
        bits = [1 << bit for bit in range(group.bit_length() - 1)]
        for apart in bits:
            for name, shuffle in shuffles.items():
                sources = [self._source(shuffle, apart * lanes, place) for place in self.natural]
                key = name if apart == 1 else f"{name} across {apart}"
                self._add(key, Move(name, apart), sources, shuffle.cost)
        for first, second in combinations(bits, 2):
            move = Move(None, first + second)
            sources = [move.traded(x // lanes) * lanes + x % lanes for x in self.natural]
            self._add(f"trade {move.apart}", move, sources, cost=0)

    def legs(self, start: Layout, stages: Sequence[Sequence[int]], end: Layout) -> list[Leg]:
        """One to each stage, which is given by its distances, and one from the last to the end."""
        return route(start, [*map(self._meeting, stages), exactly(end)], self._effects)

    def _meeting(self, distances: Sequence[int]) -> Goal:
        if min(distances) >= self._lanes and len(self.natural) == 2 * self._lanes:
            return exactly(self.natural)
        inside = [distance for distance in distances if distance < len(self.natural)]
        return lambda layout: all(_apart(layout, self._lanes, distance) for distance in inside)

    def _source(self, shuffle: Shuffle, gap: int, place: int) -> int:
        lane = place % self._lanes
        which, source = divmod(
            (shuffle.second if place & gap else shuffle.first)[lane], self._lanes
        )
        return (place & ~gap) - lane + which * gap + source

    def _add(self, key: str, move: Move, sources: list[int], cost: int) -> None:
        self.moves[key] = move
        self._effects[key] = Shuffle.model_construct(first=tuple(sources), second=(), cost=cost)


def _apart(layout: Layout, lanes: int, distance: int) -> int | None:
    """How many vectors on each coefficient's partner lies, if it is always in the same lane."""
    for bit in range((len(layout) // lanes).bit_length() - 1):
        gap = lanes << bit
        firsts = (place for place in range(len(layout)) if not place & gap)
        if all(
            not layout[x] & distance and layout[x + gap] == layout[x] + distance for x in firsts
        ):
            return 1 << bit
    return None
