// Use server-everything through the gateway with the official TypeScript clients; print what came back.
// Arguments: the era ("legacy" or "modern"), then a URL or a command line.
const [era, target, ...args] = process.argv.slice(2);
const modules =
  era === "modern"
    ? ["client", "client/stdio"]
    : ["sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js", "sdk/types.js"];
const sdk = Object.assign({}, ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))));

const client = new sdk.Client(
  { name: "test", version: "1" },
  { capabilities: { elicitation: {} }, versionNegotiation: { mode: { pin: "2026-07-28" } } },
);
const questions = [];
client.setRequestHandler(era === "modern" ? "elicitation/create" : sdk.ElicitRequestSchema, ({ params }) => {
  questions.push(Object.keys(params.requestedSchema.properties)[0]);
  return { action: "accept", content: { decision: "once" } };
});
const headers = { Authorization: `Bearer ${process.env.MCPGLUE_TOKEN}` };
await client.connect(
  target.startsWith("http:")
    ? new sdk.StreamableHTTPClientTransport(new URL(target), { requestInit: { headers } })
    : new sdk.StdioClientTransport({ command: target, args, env: process.env }),
);
const { tools } = await client.listTools();
const { resources } = await client.listResources();
const echo = await client.callTool({ name: "everything__echo", arguments: { message: "hello" } });
const { contents } = await client.readResource({ uri: resources[0].uri });
const { messages } = await client.getPrompt({ name: "everything__simple-prompt" });
const counts = { tools: tools.length, contents: contents.length, messages: messages.length };
console.log(JSON.stringify({ ...counts, echo: echo.content[0].text, questions }));
await client.close();
