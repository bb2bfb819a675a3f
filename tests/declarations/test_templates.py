import random

from tests.declarations.template_properties import PIECES, check


def test_no_text_is_lost_in_parsing_or_changed_in_respelling():
    rng = random.Random(0)
    for _ in range(1000):
        check("".join(rng.choices(PIECES, k=rng.randint(0, 8))))
