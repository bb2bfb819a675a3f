// A server whose view is written with the official `App`, and calls a tool by its own name.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { build } from "esbuild";

const contents = `
import { App } from "@modelcontextprotocol/ext-apps";
const app = new App({ name: "forecast", version: "1" });
app.ontoolresult = async (today) => {
  const tomorrow = await app.callServerTool({ name: "tomorrow", arguments: {} });
  document.body.innerHTML = "<p>" + today.content[0].text + ", " + tomorrow.content[0].text;
};
app.connect();`;
const stdin = { contents, resolveDir: import.meta.dirname };
const { outputFiles } = await build({ stdin, bundle: true, write: false });

const uri = "ui://forecast/main.html";
const mimeType = "text/html;profile=mcp-app";
const text = `<!doctype html><body><script>${outputFiles[0].text}</script>`;
const saying = (text) => () => ({ content: [{ type: "text", text }] });

const server = new McpServer({ name: "forecast", version: "1" });
server.registerResource("main", uri, { mimeType }, () => ({ contents: [{ uri, mimeType, text }] }));
server.registerTool("today", { _meta: { ui: { resourceUri: uri } } }, saying("sun"));
server.registerTool("tomorrow", { _meta: { ui: { visibility: ["app"] } } }, saying("rain"));
await server.connect(new StdioServerTransport());
