"""Turn a name that is not known into a remedy."""

from collections.abc import Iterable


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known name that a word most likely misspells, if any is close."""
    from difflib import get_close_matches

    by_folded = {name.lower(): name for name in known}
    matches = get_close_matches(word.lower()[:100], by_folded, n=1, cutoff=0.7)
    return by_folded[matches[0]] if matches else None


def choices(word: str, known: Iterable[str]) -> str:
    """Suggest the nearest name, or else list what there is to choose from."""
    names = list(known)
    if near := nearest(word, names):
        return f"Did you mean '{near}'?"
    if not names:
        return "There are none to choose from."
    return f"Choose from: {', '.join(names[:24])}{', ...' if len(names) > 24 else '.'}"
