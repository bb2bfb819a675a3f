"""A catalogue without what belongs to one machine: its paths, and anything like a token."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from mcpglue_cli.declarations.meaning import digest
from mcpglue_cli.diagnostics.masking import token_ranges
from mcpglue_cli.policy.catalogue import Catalogue, canonical_json
from mcpglue_cli.policy.hidden_characters import strings_in
from mcpglue_cli.policy.sandboxes import storage_of
from mcpglue_cli.processes.sandbox.confinement import home_in
from mcpglue_cli.protocol.jsonrpc import Json


def without_tokens(value: Any) -> Any:
    """With a digest for whatever has the shape of a token. A mask would let it be swapped."""
    return _rewritten(value, _digested) if token_ranges("\n".join(strings_in(value))) else value


def portable(
    live: Catalogue, root: Path, server: str, conceal: Callable[[Any], Any], locked: Catalogue
) -> Catalogue:
    """The catalogue as a lock holds it, under the same names. `conceal` takes secrets out of data.

    What is `locked` word for word stays so: an example such as /app may happen to be this
    machine's workspace.
    """
    placeholders = _placeholders(root, server)
    paths = "|".join(map(re.escape, sorted(placeholders, key=len, reverse=True))) or "(?!)"
    pattern = re.compile(rf"(?<![\w.-])(?:{paths})(?![\w-]|\.\w)")

    def without_paths(text: str) -> str:
        return pattern.sub(lambda match: placeholders[match[0]], text)

    def restated(value: Any, held: Any) -> Any:
        if held is not None and canonical_json(value) == canonical_json(held):
            return value
        return conceal(_rewritten(value, without_paths))

    def each(items: Mapping[str, Json], held: Mapping[str, Json]) -> dict[str, Json]:
        return {name: restated(item, held.get(name)) for name, item in items.items()}

    return Catalogue(
        each(live.tools, locked.tools),
        each(live.prompts, locked.prompts),
        restated(live.instructions, locked.instructions),
    )


def _placeholders(root: Path, server: str) -> dict[str, str]:
    home = os.path.expanduser("~")  # noqa: PTH111 (`Path.home` raises for a user without one)
    # One teammate may confine a server and another not, so both homes read the same.
    private_home = home_in(storage_of(root, server))
    places = (
        (private_home, "${userHome}"),
        (Path(os.path.realpath(private_home)), "${userHome}"),
        (Path(home), "${userHome}"),
        (Path(os.path.realpath(home)), "${userHome}"),
        (root, "${workspaceFolder}"),
    )
    return {
        form: placeholder
        for path, placeholder in places
        if path.is_absolute() and path.name
        for form in (str(path), path.as_posix(), path.as_uri().removeprefix("file://"))
    }


def _digested(text: str) -> str:
    for start, end in reversed(token_ranges(text)):
        text = f"{text[:start]}<token {digest(text[start:end])[:24]}>{text[end:]}"
    return text


def _rewritten(value: Any, rewrite: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {rewrite(key): _rewritten(item, rewrite) for key, item in value.items()}
    if isinstance(value, list):
        return [_rewritten(item, rewrite) for item in value]
    return rewrite(value) if isinstance(value, str) else value
