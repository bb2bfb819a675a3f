"""Cut text of any script into the terms that a search compares."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

# Words that start alike count as one, which stands in for stemming in most languages.
STEM_LETTERS = 4

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han put no spaces between words, and Hangul
# joins its endings on.
_UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff"
)
_RUN = re.compile(f"([{_UNSPACED}]+)|([0-9]+|[^ 0-9{_UNSPACED}]+)")
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# The accents of Latin, Greek and Cyrillic, and the vowel points of Hebrew and Arabic.
_ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652]")
_NOT_ALPHANUMERIC = re.compile(r"[^\w ]|_")


def terms(text: str) -> Iterator[str]:
    """Each word and its stem, without case or accents. Unspaced text gives characters and pairs."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    plain = _HUMP.sub(" ", unicodedata.normalize("NFC", plain)).casefold()
    for unspaced, word in _RUN.findall(_NOT_ALPHANUMERIC.sub(_mark_or_space, plain)):
        if unspaced:
            yield from unspaced
            yield from map("".join, pairwise(unspaced))
        else:
            yield word
            yield _stem(word) + "*"


def _mark_or_space(found: re.Match[str]) -> str:
    """Indic scripts write vowels as marks, which a regular expression takes for no letters."""
    return found[0] if unicodedata.category(found[0])[0] == "M" else " "


def _stem(word: str) -> str:
    """A short English word needs its ending taken off as well: "runs", "added", "saving"."""
    for ending in ("ing", "ed", "s"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending)
            break
    return (word.removesuffix("e") if len(word) > 3 else word)[:STEM_LETTERS]
