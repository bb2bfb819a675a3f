import base64
import json
import shlex
from urllib.parse import quote

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mcpglue_cli.adding.forms import read_text
from mcpglue_cli.adding.shell_words import split_line
from mcpglue_cli.declarations.launches import line_of
from tests.adding.properties import FRAMES, PIECES, check

quick = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
words = st.lists(st.text("ab -=+/'\"\\&;#%?é世", max_size=8), min_size=1, max_size=4)


@settings(quick, max_examples=400)
@given(st.sampled_from(FRAMES), st.lists(st.sampled_from(PIECES), max_size=8))
def test_any_text_gives_entries_or_a_refusal(frame, pieces):
    check(frame.replace("§", "".join(pieces)))


def test_a_prompt_inside_an_unclosed_reference_is_not_left_in_the_entry():
    check("gemini mcp add a x ?key=P${K:-${input:i}")


@quick
@given(words)
def test_a_quoted_line_splits_into_its_words(given_words):
    assert split_line(shlex.join(given_words)) == given_words


@settings(quick, max_examples=30)
@given(words)
def test_every_form_carries_the_same_arguments(args):
    entry = {"command": "prog", "args": args}
    text, named = json.dumps(entry), json.dumps({"name": "s", **entry})
    for form in (
        f'"s": {text},',
        f'[mcp_servers.s]\ncommand = "prog"\nargs = {json.dumps(args)}',
        shlex.join(["codex", "mcp", "add", "s", "--", "prog", *args]),
        shlex.join(["claude", "mcp", "add-json", "s", text]),
        shlex.join(["code", "--add-mcp", named]),
        f"vscode:mcp/install?{quote(named)}",
        f"https://vscode.dev/redirect?url={quote('vscode:mcp/install?' + quote(named), safe='')}",
        f"https://insiders.vscode.dev/redirect/mcp/install?name=s&config={quote(text)}",
        f"https://cursor.com/en/install-mcp?name=s&config={base64.b64encode(text.encode()).decode()}",
    ):
        [offer] = read_text(form, "text")
        assert (offer.name, line_of(offer.entry)) == ("s", ["prog", *args]), form
