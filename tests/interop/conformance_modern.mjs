// The 2026-07-28 half of conformance_server.mjs. It is written by hand, so it checks its own requests.
const REVISION = "2026-07-28";
const key = (name) => `io.modelcontextprotocol/${name}`;
const STATUSES = { [-32601]: 404, [-32020]: 400, [-32021]: 400, [-32022]: 400 };
const CACHED = /\/list$|^resources\/read$|^server\/discover$/;

export const isModern = (message, headers = {}) =>
  key("protocolVersion") in (message?.params?._meta ?? {}) || headers["mcp-protocol-version"] >= REVISION;

const text = (text) => ({ type: "text", text });
const done = (words) => ({ content: [text(words)] });
const form = (field, type = "string") => ({
  method: "elicitation/create",
  params: { message: `Your ${field}?`, requestedSchema: { type: "object", properties: { [field]: { type } } } },
});
const sample = {
  method: "sampling/createMessage",
  params: { messages: [{ role: "user", content: text("Say something.") }], maxTokens: 50 },
};
const roots = { method: "roots/list", params: {} };
const isAnswer = (value) => typeof value === "object" && value !== null;

// Puts each round of questions until all of it is answered, then gives `last`.
function asking(rounds, { stateful = true, last = (answers) => done(`state-ok ${JSON.stringify(answers)}`) } = {}) {
  return ({ requestState = "round-0", inputResponses }) => {
    let round = rounds.findIndex((_, index) => requestState === `round-${index}`);
    if (round < 0) throw { code: -32602, message: "This is no state of mine" };
    if (Object.keys(rounds[round]).every((name) => isAnswer(inputResponses?.[name]))) round += 1;
    if (round === rounds.length) return last(inputResponses);
    const state = stateful ? { requestState: `round-${round}` } : {};
    return { resultType: "input_required", inputRequests: rounds[round], ...state };
  };
}

export function modernServer(shared) {
  const listeners = new Map();
  const added = { tools: [], prompts: [] };

  function change(kind) {
    added[kind].push(`added_${added[kind].length}`);
    for (const { wanted, notify } of listeners.values()) {
      if (wanted[`${kind}ListChanged`]) notify(`notifications/${kind}/list_changed`);
    }
    return done("Changed.");
  }

  const offered = (params) => params._meta[key("clientCapabilities")];
  const tools = {
    test_input_required_result_elicitation: asking([{ user_name: form("name") }], { stateful: false }),
    test_input_required_result_sampling: asking([{ capital_question: sample }], { stateful: false }),
    test_input_required_result_list_roots: asking([{ client_roots: roots }], { stateful: false }),
    test_input_required_result_request_state: asking([{ confirm: form("ok", "boolean") }]),
    test_input_required_result_tampered_state: asking([{ confirm: form("ok", "boolean") }]),
    test_input_required_result_multiple_inputs: asking([{ user_name: form("name"), greeting: sample, client_roots: roots }]),
    test_input_required_result_multi_round: asking([{ step1: form("name") }, { step2: form("color") }]),
    test_input_required_result_capabilities: (params) =>
      asking([offered(params).elicitation ? { user_name: form("name") } : { greeting: sample }])(params),
    test_streaming_elicitation: asking([{ user_name: form("name") }]),
    test_missing_capability: (params) => {
      if (offered(params).sampling) return done("Offered.");
      throw { code: -32021, message: "Sampling is needed", data: { requiredCapabilities: { sampling: {} } } };
    },
    test_logging_tool: async (_, call) => {
      await call.sendNotification({ method: "notifications/message", params: { level: "info", data: "Logged." } });
      return done("Logged.");
    },
    test_trigger_tool_change: () => change("tools"),
    test_trigger_prompt_change: () => change("prompts"),
  };
  const prompts = {
    test_input_required_result_prompt: asking([{ user_context: form("context") }], {
      stateful: false,
      last: () => ({ messages: [{ role: "user", content: text("With context.") }] }),
    }),
  };
  const listing = (kind, own, more) => () => ({
    [kind]: [
      ...shared[`${kind}/list`]()[kind],
      ...[...Object.keys(own), ...added[kind]].map((name) => ({ name, description: name, ...more })),
    ],
  });
  const changing = { listChanged: true };
  const methods = {
    ...shared,
    "resources/subscribe": undefined,
    "resources/unsubscribe": undefined,
    "server/discover": () => ({
      supportedVersions: [REVISION],
      capabilities: { tools: changing, prompts: changing, resources: {}, logging: {}, completions: {} },
    }),
    "tools/list": listing("tools", tools, { inputSchema: { type: "object" } }),
    "prompts/list": listing("prompts", prompts),
    "tools/call": (params, call) => (tools[params.name] ?? shared["tools/call"])(params, call),
    "prompts/get": (params) => (prompts[params.name] ?? shared["prompts/get"])(params),
    "subscriptions/listen": ({ notifications: wanted }, call) => {
      const notify = (method, params) =>
        call.sendNotification({ method, params: { ...params, _meta: { [key("subscriptionId")]: call.id } } });
      notify("notifications/subscriptions/acknowledged", { notifications: wanted });
      listeners.set(call.stream, { wanted, notify });
      return new Promise(() => {});
    },
  };

  function check({ method, params }, headers) {
    const requested = params?._meta?.[key("protocolVersion")];
    if (!requested || !offered(params)) throw { code: -32602, message: "The _meta is incomplete", status: 400 };
    const named = ["tools/call", "prompts/get", "resources/read"].includes(method);
    const mirrored = { "mcp-protocol-version": requested, "mcp-method": method };
    if (named) mirrored["mcp-name"] = params.name ?? params.uri;
    if (headers && Object.entries(mirrored).some(([name, value]) => headers[name] !== value)) {
      throw { code: -32020, message: "A header differs from the body" };
    }
    if (requested !== REVISION) throw { code: -32022, message: "Unsupported", data: { supported: [REVISION], requested } };
    if (!methods[method]) throw { code: -32601, message: "Method not found" };
  }

  async function take(message, send, { headers, stream = message.id } = {}) {
    const { id, method, params } = message;
    if (id === undefined) return listeners.delete(params?.requestId);
    const sendNotification = (notification) => {
      const isUnwanted = notification.method === "notifications/message" && !params._meta[key("logLevel")];
      if (!isUnwanted) send({ jsonrpc: "2.0", ...notification });
    };
    try {
      check(message, headers);
      const _meta = { progressToken: params._meta.progressToken };
      const result = await methods[method](params, { id, stream, _meta, sendNotification });
      const caching = CACHED.test(method) ? { ttlMs: 0, cacheScope: "private" } : {};
      const stamp = { [key("serverInfo")]: { name: "conformance", version: "1" } };
      send({ jsonrpc: "2.0", id, result: { resultType: "complete", ...caching, ...result, _meta: stamp } });
    } catch ({ code = -32602, message, data, status }) {
      send({ jsonrpc: "2.0", id, error: { code, message, data } }, status ?? STATUSES[code]);
    }
  }

  function overHttp(request, response) {
    if (request.method !== "POST") return response.sendStatus(405);
    if (request.body.id === undefined) return response.sendStatus(202);
    response.on("close", () => listeners.delete(response));
    const send = (message, status = 200) => {
      if (!response.headersSent && !message.method) return response.status(status).json(message);
      if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
      response[message.method ? "write" : "end"](`data: ${JSON.stringify(message)}\n\n`);
    };
    return take(request.body, send, { headers: request.headers, stream: response });
  }

  return { take, overHttp };
}
