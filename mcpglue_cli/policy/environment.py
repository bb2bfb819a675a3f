"""What a child process inherits."""

import os
import re
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from mcpglue_cli.diagnostics.masking import credential_ranges, is_secret_name
from mcpglue_cli.processes.platforms import conventions

if TYPE_CHECKING:
    from mcpglue_cli.declarations.spec import ServerSpec

# Wider than the test for masking: a variable withheld in error can be passed by `pass_env`.
_SECRET_NAME = re.compile(
    r"TOKEN(?!IZ)(?!S(?:_|$))|SECRET|PASSW|CREDENTIAL"
    r"|(?:^|_)(?:API)?(?:KEY|AUTH|PRIVATE|CREDS)(?:_|$)",
    re.IGNORECASE,
)
_ALWAYS_KEPT = re.compile(
    r"(?:HTTPS?|ALL|FTP|NO)_PROXY|SSH_AUTH_SOCK|SSL_CERT_(?:FILE|DIR)|\w+_CA_(?:BUNDLE|CERTS)"
    r"|GIT_CONFIG_KEY_\d+|PATH|HOME|PWD|LS_COLORS",
    re.IGNORECASE,
)


def is_withheld(name: str, value: str) -> bool:
    """Whether an inherited variable looks secret, by its name or its value."""
    if (
        _ALWAYS_KEPT.fullmatch(name)
        or conventions.variable_key(name) in conventions.SYSTEM_VARIABLES
    ):
        return False
    return bool(_SECRET_NAME.search(name) or is_secret_name(name) or credential_ranges(value))


def child_environment(
    spec: "ServerSpec", pass_env: Collection[str] = (), environ: Mapping[str, str] = os.environ
) -> dict[str, str]:
    """What the entry declares, over the user's environment less its credentials."""
    key = conventions.variable_key
    passed, declared = set(map(key, pass_env)), set(map(key, spec.env))
    inherited = {
        name: value
        for name, value in environ.items()
        if key(name) in passed or not is_withheld(name, value)
    }
    # Git refuses to run when one of its numbered settings lacks a value.
    if any(name.startswith("GIT_CONFIG_VALUE_") for name in environ.keys() - inherited.keys()):
        inherited.pop("GIT_CONFIG_COUNT", None)
    kept = {name: value for name, value in inherited.items() if key(name) not in declared}
    given = {name: value for name, value in spec.env.items() if value is not None}
    return dict(conventions.variables(kept, given))
