"""Secrets that can be told apart, and that nothing would mask for their looks alone."""

import re

_MARKER = re.compile(r"canary-[a-z]+", re.IGNORECASE)

ENVIRONMENT = {
    "PLAIN": "canary-variable",
    "FOR_INPUT": "canary-indirect",
    "PASSED_KEY": "canary-passed",
    # No escaping changes the marker in it, so that shows unless the whole is masked.
    "AWKWARD": "a@b!c/d+e= 'é\"<&\\canary-awkward",
    "UNRELATED_TOKEN": "canary-unrelated",
    "MCPGLUE_TOKEN": "canary-gateway-0123456789abcdef",
}
SETTINGS = """\
pass_env = ["PASSED_KEY"]

[inputs]
typed = "canary-input"
indirect = { env = "FOR_INPUT" }
"""
STORED = {"KEPT": "canary-stored"}
PRINTING = "printf %s-%s canary printed; printf %s-%s canary complaint >&2"
ENV_FILE = "FROM_FILE=canary-file\n"
EXPANDED = set(_MARKER.findall(f"{ENVIRONMENT} {SETTINGS} {ENV_FILE} {STORED} canary-printed"))

LOCAL = {
    "args": [
        "${PLAIN}",
        "--token",
        "canary-flag",
        "--api-key=canary-joined",
        "db://u:canary-url@h",
    ],
    "env": {
        "API_KEY": "canary-inline",
        "PASSWORD": "${NOT_SET_HERE:-canary-default}",
        "A": "${input:typed}",
        "B": "${input:indirect}",
        "C": "${AWKWARD}",
    },
    "envFile": ".env",
}


def remote(address):
    return {
        "type": "http",
        "url": f"{address}/${{PLAIN}}?api_key=canary-query&odd=${{AWKWARD}}",
        "headers": {"X-Team": "canary-header", "X-Input": "${input:typed}"},
    }


def markers_in(text):
    return set(_MARKER.findall(text))


def planted(repo):
    """Each marker with the file that holds it, in the project and among mcpglue's own files."""
    paths = [*repo.root.rglob("*"), *repo.home.rglob("*")]
    return {
        (marker, path)
        for path in paths
        if path.is_file()
        for marker in markers_in(path.read_bytes().decode(errors="replace"))
    }


def leaks(text):
    """The lines that hold a marker."""
    return [line for line in text.splitlines() if markers_in(line)]
