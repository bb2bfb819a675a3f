// Read every list through the gateway with an official TypeScript client; print the names.
// Arguments: the client ("sdk", or "client" with "legacy" or "modern"), then a command line.
const [kind, era, command, ...args] = process.argv.slice(2);
const modules = kind === "sdk" ? ["sdk/client/index.js", "sdk/client/stdio.js"] : ["client", "client/stdio"];
const sdk = Object.assign({}, ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))));
const options = era === "modern" ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
const client = new sdk.Client({ name: "test", version: "1" }, options);
await client.connect(new sdk.StdioClientTransport({ command, args, env: process.env }));
try {
  const lists = [
    (await client.listTools()).tools,
    (await client.listPrompts()).prompts,
    (await client.listResources()).resources,
    (await client.listResourceTemplates()).resourceTemplates,
  ];
  console.log(JSON.stringify(lists.map((items) => items.map((item) => item.name))));
} finally {
  await client.close();
}
