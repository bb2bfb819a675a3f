"""Numbers that a float would change pass as they were written, in both directions."""

import json
import sys
from decimal import Decimal

import pytest

from tests.gateway.peers import HttpPeer

NUMBERS = "[1e400,-1E400,1e-400,12345678901234567.89,0.1000000000000000000001,1.5,9007199254740993]"
# It never parses the arguments, and gives them back as they came.
MIRROR = r"""
import json, re, sys

def answer(line):
    message = json.loads(line)
    result = '{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"tools":[{"name":"t"}]}'
    if message["method"] == "tools/call":
        result = '{"content":[],"structuredContent":{"n":%s}}' % re.search(r"\[.*\]", line)[0]
    return '{"jsonrpc":"2.0","id":%d,"result":%s}' % (message["id"], result)

for line in sys.stdin:
    if '"id"' in line:
        print(answer(line), flush=True)
"""
CALL = (
    '{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"m__t","arguments":{"n":%s}}}'
)


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_numbers_reach_the_server_and_come_back_unchanged(project, transport):
    project.trust(m={"command": sys.executable, "args": ["-c", MIRROR]})
    if transport == "http":
        peer = HttpPeer(project.start_http()).introduce()
        line = peer.open("POST", CALL % NUMBERS).getresponse().read().partition(b"data:")[2]
    else:
        process = project.start()
        hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize"}
        hello["params"] = {"protocolVersion": "2025-11-25"}
        process.stdin.write(f"{json.dumps(hello)}\n{CALL % NUMBERS}\n".encode())
        process.stdin.flush()
        line = next(line for line in process.stdout if b'"id":9' in line)
    assert json.loads(line, parse_float=Decimal)["result"]["structuredContent"] == {
        "n": json.loads(NUMBERS, parse_float=Decimal)
    }
