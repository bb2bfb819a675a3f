"""Use the `glue_*` tools as a model does."""

from tests.servers.launch import text_of

ANSWER = "def answer() -> int:\n    return 42\n"
MAIN = "from mcpglue_cli.cli.main import main; main()"
VIEW = "<p>a view</p>"


def returning(value):
    return f"def answer():\n    return {value}\n"


def deciding(decision):
    """What a user answers to every form."""
    return lambda method, params: {"action": "accept", "content": {"decision": decision}}


def texts(result):
    return [block["text"] for block in result["content"]]


def definition(code=ANSWER, *inject, **fields):
    new = {} if "plugin" in fields else {"prefix": "demo"}
    named = {"name": "Demo", "purpose": "To be tested."}
    return {**named, **new, "code": code, "inject": list(inject), **fields}


class Model:
    def __init__(self, peer):
        self.peer = peer

    def data(self, tool, **arguments):
        result = self.peer.call(tool, arguments)
        assert not result.get("isError"), text_of(result)
        return result["structuredContent"]

    def define(self, code=ANSWER, *inject, **fields):
        return self.data("glue_define", **definition(code, *inject, **fields))["plugin"]

    def start(self, code=ANSWER, *inject, **fields):
        """Define and run. Gives the plugin's id."""
        plugin = self.define(code, *inject, **fields)
        self.data("glue_run", plugin=plugin, mode="update" if "plugin" in fields else "run")
        return plugin

    def outcome(self, code, *inject, **arguments):
        """The result of calling the code's `answer` once."""
        plugin = self.start(code, *inject)
        result = self.peer.call(f"{plugin}__answer", arguments)
        self.data("glue_undefine", plugin=plugin)
        return result

    def value(self, code, *inject, **arguments):
        result = self.outcome(code, *inject, **arguments)
        assert not result.get("isError"), text_of(result)
        return result["structuredContent"].get("result", result["structuredContent"])

    def failure(self, code, *inject, **arguments):
        result = self.outcome(code, *inject, **arguments)
        assert result.get("isError"), result
        return text_of(result)

    def states(self, plugin):
        (summary,) = self.data("glue_inspect_self", plugin=plugin)["plugins"]
        return [package["state"] for package in summary["packages"]]

    def plugin_tools(self):
        return [name for name in self.peer.tools() if "__" in name]
