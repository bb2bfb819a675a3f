"""Views in headless Chromium, behind the official host bridge and TypeScript client."""

import json
import socket
import subprocess
from pathlib import Path

import pytest

from mcpglue_cli.plugins.runtime import guide
from tests.gateway.projects import Project
from tests.plugins.models import ANSWER, Model, texts

HERE = Path(__file__).parent


class Host(Model):
    def __init__(self, project, process):
        super().__init__(self)
        self.project, self.process = project, process

    def call(self, name, arguments):
        return self._order({"name": name, "arguments": arguments})

    def approved(self, view, code=ANSWER):
        plugin = self.start(code, "fs", view=view)
        self.project.run("approve", plugin)
        assert "approved" in self.notices()[0]
        return plugin

    def show(self, name, arguments=None, **options):
        """The text that the view ends up showing."""
        return self._order({"show": {"name": name, "arguments": arguments or {}, **options}})

    def notices(self):
        return texts(self.call("glue_inspect_query", {"topic": "log"}))[1:]

    def _order(self, order):
        print(json.dumps(order), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


@pytest.fixture(scope="module")
def host(tmp_path_factory, program, node, node_modules):
    with Project(tmp_path_factory.mktemp("views")) as project:
        (project.root / "a.py").write_text("old() old()")
        (project.root / "<b>数.py").write_text("old()")
        project.trust(forecast={"command": node, "args": [str(HERE / "view_server.mjs")]})
        url = f"http://127.0.0.1:{project.start_http('--plugins')}/mcp"
        command = [node, HERE / "view_browser.mjs", program("chromium"), url]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(command, env=project.environment, **pipes) as process:
            yield Host(project, process)


@pytest.mark.parametrize("written", [False, True])
def test_the_guides_view_shows_the_tools_data(host, written):
    plugin = host.approved(guide.VIEW_EXAMPLE, guide.EXAMPLE)
    shown = host.show(f"{plugin}__count_word", {"word": "old"}, until="li", written=written)
    assert shown.split("\n") == ["Total: 3", "<b>数.py: 1", "a.py: 2"]
    assert host.notices() == []


def test_a_whole_document_calls_its_plugins_tools(host):
    view = """<!DOCTYPE html><html lang="en"><head><title>Twice</title></head><body>
    <script type="module">
    glue.onResult(async (data) => {
      const { result } = await glue.call("twice", { n: data.result });
      const refusal = await glue.call("twice", { n: "x" }).catch((error) => error.message);
      document.body.innerHTML = `<p>${result} ${refusal}</p>`;
    });
    </script></body></html>"""
    plugin = host.approved(view, ANSWER + "def twice(n: int): return 2 * n")
    assert host.show(f"{plugin}__answer", until="p").startswith("84 PLUGIN_ARGUMENTS")


@pytest.mark.parametrize("written", [False, True])
@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("throw new Error('boom');", "Error: boom"),
        ("glue.onResult((data) => data.rows.length);", "TypeError: Cannot read properties"),
        ("glue.onResult(async () => nope());", "ReferenceError: nope is not defined"),
        ("let = = 1;", "SyntaxError"),
    ],
)
def test_a_thrown_error_comes_back_to_the_model_with_its_line(host, statement, said, written):
    plugin = host.approved(f"<h1>Title</h1>\n<script>\n{statement}\n</script>")
    host.show(f"{plugin}__answer", calls=1, written=written)
    (notice,) = host.notices()
    assert notice.startswith(f"PLUGIN_VIEW_FAILED: the view of {plugin} pkg-1 failed: {said}")
    assert f"3 | {statement}" in notice
    assert host.notices() == []


@pytest.mark.parametrize("written", [False, True])
def test_no_line_is_blamed_for_an_error_from_the_bridge(host, written):
    plugin = host.approved("<script>\nglue.call('nope')" + "\n" * 200 + "</script>")
    host.show(f"{plugin}__answer", calls=2, written=written)
    (notice,) = host.notices()
    assert "has no tool" in notice and "in view, line" not in notice


def test_a_failed_call_is_shown_in_place_of_data(host):
    plugin = host.approved(guide.VIEW_EXAMPLE, "def answer(): return int('x')")
    assert "ValueError" in host.show(f"{plugin}__answer", until="pre")
    assert host.notices() == []


def test_a_view_reaches_no_server(host):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        view = f"""<script src="{url}/script"></script><img src="{url}/image">
        <script>fetch("{url}/data").catch(() => {{}})</script>"""
        host.show(f"{host.approved(view)}__answer", calls=3)
        notices = "\n".join(host.notices())
        assert all(f"{url}/{what} was blocked" in notices for what in ("script", "image", "data"))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_proxied_servers_view_works_beside_plugins(host):
    assert host.show("forecast__today", until="p") == "sun, rain"
