"""Bytes to text and data that are nearly valid, which random bytes would seldom be."""

import random
from itertools import islice

from tests.documents.texts import FORMATS, random_sample


def first_inputs(target, count):
    """What a run starts from: whole documents for a format's reader, and noise for the rest."""
    module, _, name = target.partition(".")
    for rng in map(random.Random, range(count)):
        if module == "documents":
            yield random_sample(rng, name if name in FORMATS else "jsonc").text.encode()
        else:
            noise = rng.randbytes(rng.randrange(40))
            yield bytes(byte | 128 * (rng.random() < 0.8) for byte in noise)


def spelt(data, pieces):
    """A byte below 128 is itself, and any other stands for one of the pieces."""
    return "".join(chr(byte) if byte < 128 else pieces[byte % len(pieces)] for byte in data)


class Choices:
    """Uses up an input, one byte for each choice. After its end, each choice is the first."""

    def __init__(self, data):
        self._bytes = iter(data)

    def below(self, count):
        return next(self._bytes, 0) % count

    def among(self, options):
        return options[self.below(len(options))]

    def text(self, pieces, longest=8):
        return spelt(islice(self._bytes, self.below(longest + 1)), pieces)

    def rest(self, pieces):
        return spelt(self._bytes, pieces)

    def table(self, keys, scalars, depth=4):
        count = self.below(4)
        return {self.among(keys): self.value(keys, scalars, depth) for _ in range(count)}

    def value(self, keys, scalars, depth=4):
        kind = self.below(6 if depth else 3)
        if kind < 2:
            return self.among(scalars)
        if kind == 2:
            return self.text([each for each in scalars if isinstance(each, str)], 3)
        if kind == 3:
            return [self.value(keys, scalars, depth - 1) for _ in range(self.below(3))]
        return self.table(keys, scalars, depth - 1)
