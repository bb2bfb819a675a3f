"""The data in `presets/`. A wheel holds it as one JSON file, which is far quicker to read."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

Table = Mapping[str, Any]


def shipped(folder: str) -> dict[str, Table]:
    """The table of each file in a folder of `presets/`, by its name without the suffix."""
    return _folders()[folder]


def read_sources(home: Path) -> dict[str, dict[str, Table]]:
    """Every folder, from its TOML files. `hatch_build.py` calls this too."""
    import tomli

    folders: dict[str, dict[str, Table]] = {}
    for path in sorted(home.rglob("*.toml")):
        tables = folders.setdefault(path.parent.relative_to(home).as_posix(), {})
        tables[path.stem] = tomli.loads(path.read_text(encoding="utf-8"))
    return folders


@cache
def _folders() -> dict[str, dict[str, Table]]:
    package = Path(__file__).parent.parent
    if not (built := package / "presets.json").exists():  # A checkout.
        return read_sources(package.parent / "presets")
    return dict(json.loads(built.read_bytes()))
