import pytest


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def record(tmp_path):
    return tmp_path / "record.jsonl"
