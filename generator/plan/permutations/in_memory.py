"""Rounds on a state that stays in memory, in place.

A register carries each sum from round to round: all of it if sums are `running`, or else one term
from the last group, to which the next round adds the rest out of memory. A few more words of that
group may be `kept` out of memory altogether.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..operands import Register
from .eager import Eager
from .graph import Node, Round, layers, word
from .in_place import places_by_round, replaced_words
from .naming import TWO_OPERANDS, named
from .stages import Stages
from .unit import Operand, Stream, Unit

Carried = dict[Node, Register]  # by word or by sum


class Handover(NamedTuple):
    """The words that one round leaves in registers for the next."""

    kept: list[int]
    first_terms: dict[Node, int]  # by sum


def eager_in_memory(unit: Unit, body: Sequence[Round], *, running: bool, kept: int) -> Stream:
    return _Rounds(unit, body, running, kept).stream()


class _Rounds:
    def __init__(self, unit: Unit, body: Sequence[Round], running: bool, kept: int) -> None:
        self._unit, self._running = unit, running
        self._body = [Stages(graph) for graph in body]
        self._places = places_by_round([replaced_words(stages) for stages in self._body])
        self._handovers = [
            _handover(self._body[number - 1], stages, kept)
            for number, stages in enumerate(self._body)
        ]

    def stream(self) -> Stream:
        unit, (kept, first_terms) = self._unit, self._handovers[0]
        words = dict.fromkeys((*kept, *first_terms.values()))
        carried = {word(i): unit.loaded(unit.place(i)) for i in words}
        if self._running:
            carried = {word(i): carried[word(i)] for i in kept} | self._complete_sums(0, carried)
        names = {key: unit.fresh() for key in carried}
        overwriting = TWO_OPERANDS | {f"rotate{unit.bits}"}
        (before,) = named(unit, [unit.take()], {names[x]: carried[x] for x in names}, overwriting)

        carried, rounds = names, []
        for number in range(len(self._body)):
            carried = self._round(number, carried)
            rounds.append(unit.take())
        rounds = named(unit, rounds, {names[x]: carried[x] for x in names}, overwriting)

        for i in kept:
            unit.do("store", unit.place(i), names[word(i)])
        return Stream(before, rounds, unit.take())

    def _complete_sums(self, number: int, carried: Carried) -> Carried:
        """They advance together."""
        unit, (kept, first_terms) = self._unit, self._handovers[number]

        def operand(i: int) -> Operand:
            return carried[word(i)] if i in kept else unit.place(self._places[number][i])

        sums = {total: carried[word(i)] for total, i in first_terms.items()}
        terms = {
            total: [i for i in words if i != first_terms[total]]
            for total, words in self._body[number].sums.items()
        }
        while any(terms.values()):
            for total in filter(terms.get, terms):
                sums[total] = unit.xor(sums[total], operand(terms[total].pop(0)))
        return sums

    def _round(self, number: int, carried: Carried) -> Carried:
        unit, stages = self._unit, self._body[number]
        old_places, new_places = self._places[number : number + 2]
        unread = Counter(i for group in stages.groups for i in stages.read_by(group))
        eager = Eager(unit, joins_sums=False, joins_rotations=False)
        eager.places = {word(i): unit.place(place) for i, place in enumerate(old_places)}
        eager.read_once = {word(i) for i in unread if unread[i] == 1}
        eager.known |= {word(i): carried[word(i)] for i in self._handovers[number].kept}
        eager.known |= carried if self._running else self._complete_sums(number, carried)
        for layer in layers(stages.shared):
            # Operands first, after which each value can overwrite one.
            for operand in (x for value in layer for x in stages.trees[value].operands):
                eager.register(operand)
            eager.known |= {value: eager.register(stages.trees[value]) for value in layer}

        following = (number + 1) % len(self._body)
        kept, first_terms = self._handovers[following]
        running_sums = self._body[following].sums if self._running else {}
        leaving: Carried = {}
        for value in (value for group in stages.groups for value in group):
            result = eager.known[value] = eager.register(stages.trees[value])
            unread.subtract(stages.read_by([value]))
            if (i := stages.writes.get(value)) is None:
                continue
            if i not in kept:
                if unread[overwritten := old_places.index(new_places[i])]:
                    eager.register(word(overwritten))
                unit.do("store", unit.place(new_places[i]), result)
            if i in kept or (i in first_terms.values() and not self._running):
                leaving[word(i)] = result
            for total in (total for total, words in running_sums.items() if i in words):
                leaving[total] = unit.xor(leaving[total], result) if total in leaving else result
        return leaving


def _handover(earlier: Stages, later: Stages, kept: int) -> Handover:
    """Those words are kept that the next round reads soonest."""
    last = earlier.written_by(earlier.groups[-1])
    soonest = sorted(last, key=lambda i: later.reader.get(i, len(later.groups)))
    first_terms = {
        total: max(words, key=earlier.writer.__getitem__) for total, words in later.sums.items()
    }
    return Handover(soonest[:kept], first_terms)
