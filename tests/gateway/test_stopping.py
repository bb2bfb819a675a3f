"""The supervisor outlives the HTTP listener by a moment, and must not depend on it."""

from contextlib import asynccontextmanager
from unittest.mock import Mock

import anyio
import pytest

from mcpglue_cli.gateway.frontend.http_access import listen
from mcpglue_cli.gateway.session import GatewaySession, Http, Options
from mcpglue_cli.supervisor.options import SessionOptions
from mcpglue_cli.supervisor.session import supervise


@pytest.mark.anyio
async def test_a_reload_after_the_listener_has_closed(repo):
    repo.declare(old={"command": "x"})
    seen = []

    @asynccontextmanager
    async def reloading_at_the_end(gateway):
        supervisor = gateway.servers.supervisor
        running.cancel()
        try:
            yield None
        finally:
            listener.close()
            repo.declare(new={"command": "y"})
            with anyio.CancelScope(shield=True):
                await supervisor.reload()
            seen.extend(supervisor.snapshot.workspace.servers)

    with listen(0) as listener, anyio.CancelScope() as running:
        options = Options(
            Http(listener, listener.getsockname()[1], "t"), extension=reloading_at_the_end
        )
        async with supervise(repo.snapshot(), SessionOptions()) as supervisor:
            await GatewaySession(repo.snapshot(), options, Mock()).serve(supervisor)
    assert seen == ["new"]
