"""Finds the three stages of a round, and an order for them that needs few registers.

Sums are XORs of three or more words of the state. Shared values come from the sums alone. The rest
falls into groups, each with words of its own, which can be done one after another.
"""

from collections.abc import Sequence

from .graph import Node, Round, connected


class Stages:
    def __init__(self, graph: Round, order: Sequence[int] | None = None) -> None:
        """The groups are numbered by the first word that each writes, and run in `order`."""
        self.graph, self.trees = graph, graph.trees
        self.writes = {value: number for number, value in enumerate(graph.outputs)}
        inner = {value: tree for value, tree in self.trees.items() if value not in self.writes}
        self.sums = {
            value: [term.number for term in tree.operands]
            for value, tree in inner.items()
            if tree.op == "xor"
            and all(term.op == "word" for term in tree.operands)
            and len(set(tree.operands)) == len(tree.operands) > 2
        }
        self.shared: list[Node] = []
        for value, tree in inner.items():
            if all(source in self.sums or source in self.shared for source in tree.variables()):
                self.shared.append(value)
        common = {*self.sums, *self.shared}
        groups = connected([v for v in self.trees if v not in common], self.trees, apart=common)
        groups.sort(key=lambda group: min(self.written_by(group)))
        self.groups = groups if order is None else [groups[number] for number in order]
        numbered = list(enumerate(self.groups))
        self.writer = {word: i for i, group in numbered for word in self.written_by(group)}
        self.reader = {word: i for i, group in numbered for word in self.read_by(group)}

    def written_by(self, values: Sequence[Node]) -> list[int]:
        return [self.writes[value] for value in values if value in self.writes]

    def read_by(self, values: Sequence[Node]) -> list[int]:
        """Each word as often as it is read."""
        read = (source for value in values for source in self.trees[value].variables())
        return [source.number for source in read if source.op == "word"]

    def walk(self, layer: Sequence[Node]) -> list[Node]:
        """From the first value, on to one that reads what it read last, and may so be its end."""
        walked, waiting = [layer[0]], list(layer[1:])
        while waiting:
            sources = reversed(self.trees[walked[-1]].variables())
            readers = (v for x in sources for v in waiting if x in self.trees[v].variables())
            walked.append(next(readers, waiting[0]))
            waiting.remove(walked[-1])
        return walked
