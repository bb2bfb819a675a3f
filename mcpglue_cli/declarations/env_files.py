"""Read an envFile: dotenv text, taken literally."""

import io
from pathlib import Path

from mcpglue_cli.declarations.values import is_variable_name
from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.storage.fence import inside, read_regular


def read_env_file(root: Path | None, path: Path, shown: str, limit: int) -> dict[str, str] | None:
    """None when there is no such file. Errors name it as `shown`, and never quote it."""
    from dotenv.parser import parse_stream

    data = read_regular(inside(root, path, shown) if root else path, shown, limit)
    if data is None:
        return None
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        place = Place(shown, data.count(b"\n", 0, error.start) + 1)
        raise Refusal(
            codes.INVALID_ENV_FILE("the text is not UTF-8", "Save the file as UTF-8.", place)
        ) from None
    variables = {}
    for binding in parse_stream(io.StringIO(text, newline=None)):
        statement = binding.original.string
        if binding.error or "\0" in statement or not is_variable_name(binding.key or "#"):
            blank_lines = statement[: len(statement) - len(statement.lstrip())].count("\n")
            raise Refusal(
                codes.INVALID_ENV_FILE(
                    "a line is not NAME=value",
                    "Close its quotes or comment it out, and save the file as UTF-8.",
                    Place(shown, binding.original.line + blank_lines),
                )
            )
        if binding.key and binding.value is not None:
            variables[binding.key] = binding.value
    return variables
