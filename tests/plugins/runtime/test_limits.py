"""The limits that would take too long to reach at their real size."""

import asyncio

import pytest

from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.plugins.runtime import limits
from mcpglue_cli.plugins.runtime.packaging import build_package
from mcpglue_cli.plugins.runtime.registry import Package, Registry
from mcpglue_cli.plugins.runtime.running import execute
from mcpglue_cli.plugins.runtime.sandbox import open_sandbox, worker_program
from mcpglue_cli.plugins.runtime.services import Injection, Services
from tests.plugins.models import definition, returning

PACKAGE = Package("Demo", "To be kept.", "x" * 100, None, Injection((), {}), ())


def fault_of(code, snapshot=None, call_tool=None):
    async def main():
        async with open_sandbox(worker_program()) as sandbox:
            package = await build_package(sandbox, definition(code, "fs", "mcp:db"), {"db": "db"})
            services = Services(package.injection, snapshot, call_tool)
            return await execute(sandbox, package.code, services, package.functions[0])

    fault = asyncio.run(main()).error
    return fault and fault.message


async def never():
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("limit", "said"),
    [("SERVICE_SECONDS", "fs_list took more than 0.1 s"), ("CALL_SECONDS", "time limit of 0.1 s")],
)
def test_a_service_that_hangs_is_given_up(monkeypatch, limit, said):
    monkeypatch.setattr(limits, limit, 0.1)
    assert said in fault_of(returning("fs_list()"), snapshot=never)


def test_the_users_time_at_the_gate_does_not_count(monkeypatch):
    async def slow_user(server, tool, arguments):
        loop = asyncio.get_running_loop()
        clock = loop.time
        monkeypatch.setattr(loop, "time", lambda: clock() + 10 * limits.CALL_SECONDS)
        await asyncio.sleep(0.01)
        return {"content": []}

    assert fault_of(returning("mcp_call('db', 'query')"), call_tool=slow_user) is None


def test_a_worker_that_cannot_start_is_a_refusal(tmp_path):
    async def main():
        async with open_sandbox(tmp_path / "missing") as sandbox:
            await sandbox.check_syntax("")

    with pytest.raises(Refusal, match="the sandbox cannot start"):
        asyncio.run(main())


def test_plugins_and_packages_are_capped_for_each_client():
    registry = Registry()
    plugins = [registry.create("a", "demo", PACKAGE, ()) for _ in range(limits.PLUGINS_PER_CLIENT)]
    with pytest.raises(Refusal, match="limit of 32 plugins"):
        registry.create("a", "demo", PACKAGE, ())
    assert registry.create("b", "demo", PACKAGE, ["demo-1"]).id == "demo-2"
    for _ in range(limits.PACKAGES_PER_PLUGIN - 1):
        registry.add(plugins[0], PACKAGE)
    with pytest.raises(Refusal, match="limit of 50 packages"):
        registry.add(plugins[0], PACKAGE)
    registry.remove(plugins[0])
    assert registry.create("a", "demo", PACKAGE, ()).id == "demo-33"


def test_what_all_clients_keep_is_capped(monkeypatch):
    monkeypatch.setattr(limits, "STORED_CHARACTERS", 150)
    registry = Registry()
    registry.create("a", "demo", PACKAGE, ())
    with pytest.raises(Refusal, match="limit of 150 characters"):
        registry.create("b", "demo", PACKAGE, ())


def test_only_an_idle_plugin_without_an_owner_is_abandoned():
    registry = Registry()
    owned, idle, used = (registry.create(o, "demo", PACKAGE, ()) for o in ("a", None, None))
    for plugin in (owned, idle, used):
        plugin.used -= limits.UNOWNED_IDLE_SECONDS + 1
    registry.find(None, used.id)
    assert registry.abandoned() == [idle]
