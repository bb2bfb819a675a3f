// What the conformance suite expects of a server, in both eras. The older is on the official SDK.
//   stdio           serve on standard input and output
//   http            serve on a free port, and print it
//   relay PORT KEY  pass requests on to PORT with a bearer token, which the suite cannot send
import { randomUUID } from "node:crypto";
import http from "node:http";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { setTimeout as pause } from "node:timers/promises";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { ResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { isModern, modernServer } from "./conformance_modern.mjs";

const BYTES = Buffer.from("not looked at").toString("base64");
const text = (text) => ({ type: "text", text });
const image = { type: "image", data: BYTES, mimeType: "image/png" };
const embedded = (uri) => ({ type: "resource", resource: { uri, mimeType: "text/plain", text: "Embedded." } });
const content = (...content) => ({ content });
const said = (...blocks) => ({ messages: blocks.map((content) => ({ role: "user", content })) });
const titled = (...values) => values.map((value) => ({ const: value, title: value.toUpperCase() }));

async function ask(call, method, params) {
  return content(text(JSON.stringify(await call.sendRequest({ method, params }, ResultSchema))));
}

function elicit(call, properties, message = "Please answer.") {
  return ask(call, "elicitation/create", { message, requestedSchema: { type: "object", properties } });
}

async function thrice(call, method, params) {
  for (const step of [0, 50, 100]) {
    await call.sendNotification({ method, params: params(step) });
    await pause(50);
  }
  return content(text("Done."));
}

const choices = { type: "string", enum: ["a", "b", "c"] };
const tools = {
  test_simple_text: () => content(text("Simple.")),
  test_image_content: () => content(image),
  test_audio_content: () => content({ type: "audio", data: BYTES, mimeType: "audio/wav" }),
  test_embedded_resource: () => content(embedded("test://embedded")),
  test_multiple_content_types: () => content(text("Mixed."), image, embedded("test://mixed")),
  test_error_handling: () => ({ ...content(text("Failed on purpose.")), isError: true }),
  test_tool_with_logging: (call) =>
    thrice(call, "notifications/message", (step) => ({ level: "info", data: `At ${step}` })),
  test_tool_with_progress: (call) =>
    thrice(call, "notifications/progress", (progress) => ({ ...call._meta, progress, total: 100 })),
  test_sampling: (call, { prompt }) =>
    ask(call, "sampling/createMessage", { ...said(text(prompt)), maxTokens: 100 }),
  test_elicitation: (call, { message }) =>
    elicit(call, { username: { type: "string" }, email: { type: "string" } }, message),
  test_elicitation_sep1034_defaults: (call) =>
    elicit(call, {
      name: { type: "string", default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
      verified: { type: "boolean", default: true },
    }),
  test_elicitation_sep1330_enums: (call) =>
    elicit(call, {
      untitledSingle: choices,
      titledSingle: { type: "string", oneOf: titled("value1", "value2") },
      legacyEnum: { ...choices, enumNames: ["A", "B", "C"] },
      untitledMulti: { type: "array", items: choices },
      titledMulti: { type: "array", items: { anyOf: titled("value1", "value2") } },
    }),
  json_schema_2020_12_tool: () => content(text("Listed for its schema.")),
};
const inputSchema = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  $defs: { address: { $anchor: "addressDef", type: "object" } },
  allOf: [{ anyOf: [{ required: ["phone"] }, { required: ["email"] }] }],
  if: { required: ["phone"] },
  then: { required: ["address"] },
  else: { required: ["email"] },
  properties: { address: { $ref: "#/$defs/address" }, prompt: {}, message: {} },
  additionalProperties: false,
};
const prompts = {
  test_simple_prompt: () => said(text("Simple.")),
  test_prompt_with_arguments: (values) => said(text(JSON.stringify(values))),
  test_prompt_with_embedded_resource: ({ resourceUri }) => said(embedded(resourceUri)),
  test_prompt_with_image: () => said(image, text("Describe it.")),
};
const described = (named, more) => Object.keys(named).map((name) => ({ name, description: name, ...more }));
const methods = {
  "tools/list": () => ({ tools: described(tools, { inputSchema }) }),
  "tools/call": (params, call) => tools[params.name](call, params.arguments),
  "prompts/list": () => ({ prompts: described(prompts) }),
  "prompts/get": (params) => prompts[params.name](params.arguments),
  "resources/list": () => ({ resources: described({ text: 0 }, { uri: "test://static-text" }) }),
  "resources/templates/list": () => ({ resourceTemplates: [{ name: "data", uriTemplate: "test://template/{id}/data" }] }),
  "resources/read": ({ uri }) => {
    if (uri.includes("nonexistent")) throw { code: -32602, message: "Resource not found", data: { uri } };
    return { contents: [{ uri, mimeType: "text/plain", ...(uri.includes("binary") ? { blob: BYTES } : { text: uri }) }] };
  },
  "resources/subscribe": () => ({}),
  "resources/unsubscribe": () => ({}),
  "completion/complete": () => ({ completion: { values: [] } }),
};
const modern = modernServer(methods);

function newServer() {
  const capabilities = { tools: {}, prompts: {}, resources: { subscribe: true }, logging: {}, completions: {} };
  const server = new Server({ name: "conformance", version: "1" }, { capabilities });
  server.fallbackRequestHandler = async (request, call) => methods[request.method](request.params, call);
  return server;
}

function overHttp() {
  const sessions = new Map();
  return createMcpExpressApp().all("/mcp", async (request, response) => {
    if (isModern(request.body, request.headers)) return modern.overHttp(request, response);
    let transport = sessions.get(request.headers["mcp-session-id"]);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => sessions.set(id, transport),
      });
      await newServer().connect(transport);
    }
    await transport.handleRequest(request, response, request.body);
  });
}

function relay(port, token) {
  return (request, response) => {
    const { method, url: path } = request;
    const headers = { ...request.headers, authorization: `Bearer ${token}` };
    const onward = http.request({ host: "127.0.0.1", port, method, path, headers }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.pipe(response);
    });
    onward.on("error", () => response.destroy());
    response.on("close", () => response.writableFinished || onward.destroy());
    request.pipe(onward);
  };
}

const [mode, ...rest] = process.argv.slice(2);
if (mode === "stdio") {
  // As in the official SDKs, the first request settles the era.
  const legacy = new PassThrough();
  await newServer().connect(new StdioServerTransport(legacy));
  let speaksModern;
  for await (const line of createInterface({ input: process.stdin })) {
    speaksModern ??= isModern(JSON.parse(line));
    if (speaksModern) modern.take(JSON.parse(line), (message) => console.log(JSON.stringify(message)));
    else legacy.write(`${line}\n`);
  }
} else {
  const listener = http.createServer(mode === "http" ? overHttp() : relay(...rest));
  listener.listen(0, "127.0.0.1", () => console.log(listener.address().port));
}
