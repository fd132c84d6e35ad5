"""Orders a round whose state fills the registers, so that each result finds one just vacated."""

from collections.abc import Sequence

from .graph import Node, Round, layers
from .simplify import takes_constant
from .stages import Stages


def ordered(graph: Round) -> Round:
    stages, tenants = Stages(graph), Tenants(graph, can_wait=True)
    order = [
        value
        for layer in layers(graph.trees)
        for value in (stages.walk if {*layer} <= {*stages.shared} else tenants.chains)(layer)
    ]
    return Round({value: graph.trees[value] for value in order}, graph.outputs)


class Tenants:
    """Which value best has each word's register, between the old word and the new.

    It is one that the new word reads for the last time. If tenants `can_wait`, it may also be one
    that is read for the last time before that. The others need spare registers.
    """

    def __init__(self, graph: Round, *, can_wait: bool) -> None:
        self._trees = graph.trees
        writes = {value: word for word, value in enumerate(graph.outputs)}
        for value in graph.outputs:
            source = takes_constant(self._trees[value])
            if source and source.op == "value" and graph.readings[source] == 1:
                writes[source] = writes.pop(value)
        last_reader = {x: value for value, tree in self._trees.items() for x in tree.variables()}
        self._tenants: dict[int, Node] = {}
        self._spare: list[Node] = []
        for value in filter(writes.__contains__, self._trees):
            sources = dict.fromkeys(self._trees[value].variables())
            ending = [x for x in sources if last_reader[x] == value and x not in writes]
            if candidates := ending or (self._spare if can_wait else []):
                self._tenants[writes[value]] = candidates.pop(0)
            self._spare += ending

    def chains(self, layer: Sequence[Node]) -> list[Node]:
        """Each chain starts in a spare register, and goes on with the tenant of the one vacated."""
        order: list[Node] = []
        for first in (*self._spare, *layer):
            value: Node | None = first
            while value and value in layer and value not in order:
                order.append(value)
                value = self._tenants.get(self._vacated(value))
        return order

    def _vacated(self, value: Node) -> int:
        while value.op != "word":
            value = self._trees[value].variables()[0]
        return value.number
