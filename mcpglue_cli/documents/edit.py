"""Edits as splices on the original text, checked by parsing the result.

The operations first change a `Draft` of the data. One pass then turns the draft into splices, so a
call costs one parse however many operations it has.

Where a format has no obvious answer:
- A TOML table that only its members' keys mention goes with its last member, unless it was `Set`.
- A YAML block map or list that loses its last member becomes `{}` or `[]`; the root becomes blank.
- A JSON file keeps its outer `{}`, and emptied brackets close up: `{ }` comes back as `{}`.
- A null that is given members is a map from then on: YAML's `a:` comes back as `a: {}`.
- In TOML a table goes where the syntax allows, so only the other keys have a promised order.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from mcpglue_cli.documents.draft import Draft
from mcpglue_cli.documents.editor import Editor
from mcpglue_cli.documents.lines import Splice, spliced
from mcpglue_cli.documents.parse import collector_paused, parse_source
from mcpglue_cli.documents.tree import Document, DocumentError, Format, KeyPath, SourceText
from mcpglue_cli.documents.tree import EditError as EditError


class Set(NamedTuple):
    """Replace or create a value, with any parent maps that are missing or null.

    An index equal to a list's length appends. Over an existing list or map only the differences
    are written: its keys keep their order, and a new key follows the one before it in `value`.
    """

    path: KeyPath
    value: Any


class Delete(NamedTuple):
    """Remove a member or item, which must exist, with its own comments."""

    path: KeyPath


class Rename(NamedTuple):
    """Change a member's key where it stands."""

    path: KeyPath
    new_key: str


Operation = Set | Delete | Rename


def new_document(format: Format) -> Document:
    """What a file that does not exist yet starts as."""
    return parse_source(SourceText("" if format in ("toml", "yaml") else "{}\n"), format)


@collector_paused()
def edit(document: Document, operations: Iterable[Operation]) -> Document:
    """Apply the operations in order. Raises `EditError` unless the result is exactly as meant."""
    if document.duplicates:
        raise EditError(
            "a key is written twice, and programs disagree on which one counts",
            "Remove one of the two by hand, then try again.",
            document.duplicates[0].second,
        )
    draft = Draft(document.root)
    for operation in operations:
        if isinstance(operation, Set):
            draft.set(operation.path, operation.value)
        elif isinstance(operation, Delete):
            draft.delete(operation.path)
        else:
            draft.rename(operation.path, operation.new_key)
    text = _editor(document).write(draft)
    return _verified(document, text, draft.data(document.plain))


def without_trailing_commas(document: Document) -> Document:
    """The same JSON document with no comma before a closing bracket."""
    commas = [Splice(*comma, "") for comma in document.trailing_commas]
    return _verified(document, spliced(document.source.text, commas), document.root.data())


def without_bom(document: Document) -> Document:
    """The same document, to be saved with no byte order mark."""
    return document._replace(source=SourceText(document.source.text))


def _editor(document: Document) -> Editor:
    if document.format == "toml":
        from mcpglue_cli.documents.toml_editor import TomlEditor

        return TomlEditor(document)
    if document.format == "yaml":
        from mcpglue_cli.documents.yaml_editor import YamlEditor

        return YamlEditor(document)
    return Editor(document)


def _verified(document: Document, text: str, meant: Any) -> Document:
    remedy = "Make this change by hand; the file was left as it is."
    result = document
    if text != document.source.text:
        try:
            source = SourceText(text, document.source.bom)
            result = parse_source(source, document.format, document.kept)
        except DocumentError as error:
            reason = f"the edited file would not parse: {error.reason}"
            raise EditError(reason, remedy, document.root.span) from None
    found = result.shared_data()
    # repr tells 1 from 1.0 and true, sees the order of keys, and finds NaN equal to itself.
    is_exact = repr(found) == repr(meant)
    agrees = is_exact or (
        document.format == "toml" and repr(_tables_last(found)) == repr(_tables_last(meant))
    )
    if not agrees or len(result.duplicates) > len(document.duplicates):
        reason = "the edited file would not hold exactly the intended data"
        raise EditError(reason, remedy, document.root.span)
    return document if result is document else result._replace(plain=meant if is_exact else found)


def _tables_last(data: Any) -> Any:
    """TOML data in which the place of a table among its siblings does not show."""
    if isinstance(data, list):
        return [_tables_last(item) for item in data]
    if not isinstance(data, dict):
        return data
    tables = sorted(key for key, value in data.items() if _holds_tables(value))
    others = {key: _tables_last(value) for key, value in data.items() if not _holds_tables(value)}
    return others | {key: _tables_last(data[key]) for key in tables}


def _holds_tables(value: Any) -> bool:
    return isinstance(value[0] if isinstance(value, list) and value else value, dict)
