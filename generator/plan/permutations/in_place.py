"""Where the words of a state in memory lie, as each group overwrites the words that it read."""

from collections import defaultdict
from collections.abc import Sequence

from .stages import Stages

LONGEST_CYCLE = 4  # of rounds, that is worth unrolling so that words return to their places

Replaced = list[int]  # for each word that a round writes, the old word whose place it takes


def replaced_words(stages: Stages) -> Replaced:
    """A choice that undoes itself in the next round, or else each word's own place.

    A word that group i writes and group j reads swaps places with one that j writes and i reads.
    """
    words = list(range(len(stages.writer)))
    between: dict[tuple[int | None, int | None], list[int]] = defaultdict(list)
    for word in words:
        between[stages.writer[word], stages.reader.get(word)].append(word)
    partners = {
        word: partner
        for (writer, reader), some in between.items()
        for word, partner in zip(some, between.get((reader, writer), ()), strict=False)
    }
    return [partners[word] for word in words] if len(partners) == len(words) else words


def replaced_halves(whole: Replaced, halves: Stages) -> Replaced:
    """For a bit-interleaved round: of the word that is replaced, the half that this group read."""
    words = list(range(2 * len(whole)))
    alike = (2 * whole[word // 2] + word % 2 for word in words)
    chosen = [
        old if halves.reader.get(old) == halves.writer[word] else old ^ 1
        for word, old in enumerate(alike)
    ]
    return chosen if sorted(chosen) == words else words


def cycle_of(replaced: Replaced) -> int:
    """The rounds after which all words are back, or 1 if that takes too long to wait for."""
    places = replaced
    for rounds in range(1, LONGEST_CYCLE + 1):
        if places == sorted(places):
            return rounds
        places = [places[old] for old in replaced]
    return 1


def places_by_round(body: Sequence[Replaced]) -> list[list[int]]:
    """Each word's place before each round, and after the last, which puts all of them back."""
    home = list(range(len(body[0])))
    places = [home]
    for replaced in body[:-1]:
        places.append([places[-1][old] for old in replaced])
    return [*places, home]
