"""The workspace under examples/, which is the first thing that a new user runs."""

import json
import shutil

import pytest

from tests.supervisor.project import EXAMPLE


@pytest.fixture
def shop(project):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    return project


def test_its_five_files_agree_and_every_server_connects(shop):
    report = json.loads(shop.run("validate", "--strict", "--format", "json").stdout)
    assert report["diagnostics"] == []
    assert [len(server["origins"]) for server in report["servers"]] == [5, 5, 5]
    assert "docs: connected (3 tools" in shop.run("connect", "--server", "docs", "--once").stdout
    shop.run("allow", "--all")
    assert "3/3 connected" in shop.run("connect", "--once").stdout


def test_its_tools_answer(shop):
    shop.run("trust")
    assert "refunds:3: A refund" in shop.run("call", "docs", "search", "text=30 DAYS").stdout
    sold_out = shop.run("call", "db", "query", "sql=SELECT name FROM products WHERE stock = 0")
    assert sold_out.stdout.split() == ["name", "Teapot"]
    refused = shop.run("call", "db", "query", "sql=DELETE FROM orders", status=1)
    assert "not authorized" in refused.stdout + refused.stderr
