"""`calling_model.py PORT LOG PATIENCE`: a model that calls one tool, and then repeats its result.

It speaks Anthropic's Messages API and OpenAI's Responses API. `call.json`, beside LOG, has the
`ending` of the tool's name and its `arguments`. Each request goes into LOG with its tools' names.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

port, log = int(sys.argv[1]), Path(sys.argv[2])
call = json.loads(log.with_name("call.json").read_text())


def offered(request):
    """Each function, with the namespace that it is in."""
    for tool in request.get("tools", ()):
        if tool.get("type") == "namespace":
            yield from ({**each, "namespace": tool["name"]} for each in tool["tools"])
        elif "name" in tool:
            yield tool


def messages(request, tool):
    turns = (each["content"] for each in request["messages"] if isinstance(each["content"], list))
    done = {b["tool_use_id"]: b["content"] for turn in turns for b in turn if "tool_use_id" in b}
    results = [done[key] for key in done if key == "call"]
    # On a busy machine Claude Code asks before the gateway is up, and offers this meanwhile.
    waiting = next((each for each in offered(request) if each["name"] == "WaitForMcpServers"), None)
    if (tool and not results) or (waiting and not done):
        id, name = ("call", tool["name"]) if tool else ("wait", waiting["name"])
        block = {"type": "tool_use", "id": id, "name": name, "input": {}}
        arguments = json.dumps(call["arguments"] if tool else {})
        delta = {"type": "input_json_delta", "partial_json": arguments}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": f"Results: {json.dumps(results)}"}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{len(done)}", "role": "assistant", "content": [], "usage": usage}
    reason = "tool_use" if block["type"] == "tool_use" else "end_turn"
    return [
        {"type": "message_start", "message": {**message, "model": request["model"]}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(request, tool):
    results = [i["output"] for i in request["input"] if i.get("type") == "function_call_output"]
    if tool and not results:
        item = {"type": "function_call", "call_id": "1", "arguments": json.dumps(call["arguments"])}
        item |= {key: tool[key] for key in ("name", "namespace") if key in tool}
    else:
        text = {"type": "output_text", "text": f"Results: {json.dumps(results)}"}
        item = {"type": "message", "role": "assistant", "content": [text]}
    return [
        {"type": "response.created", "response": {"id": "1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "1"}},
    ]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        tools = list(offered(request))
        with log.open("a") as file:
            event = {"event": "model", "tools": tools}
            print(json.dumps(event), file=file)
        tool = next((each for each in tools if each["name"].endswith(call["ending"])), None)
        events = (messages if "messages" in request else responses)(request, tool)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())


server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
print("listening", flush=True)
server.serve_forever()
