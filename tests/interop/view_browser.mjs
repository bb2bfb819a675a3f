// Show tools' views in headless Chromium. Arguments: Chromium's path and the gateway's URL.
// Each line of input is a tool call to make, or one to `show`, and is answered with a line.
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { getToolUiResourceUri, RESOURCE_MIME_TYPE } from "@modelcontextprotocol/ext-apps/app-bridge";
import { build } from "esbuild";
import { chromium } from "playwright-core";

const [executablePath, url] = process.argv.slice(2);
const entryPoints = [fileURLToPath(new URL("view_host.mjs", import.meta.url))];
const [{ outputFiles }, browser] = await Promise.all([
  build({ entryPoints, bundle: true, write: false }),
  chromium.launch({ executablePath }),
]);

const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: [RESOURCE_MIME_TYPE] } };
const client = new Client({ name: "test host", version: "1" }, { capabilities: { extensions } });
const headers = { Authorization: `Bearer ${process.env.MCPGLUE_TOKEN}` };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));

// `until` is a selector to wait for in the view; `calls` is how many calls the view will make.
async function show({ name, arguments: input, until, calls = 0, written }) {
  const { tools } = await client.listTools();
  const uri = getToolUiResourceUri(tools.find((tool) => tool.name === name));
  const [{ text: html, mimeType }] = (await client.readResource({ uri })).contents;
  if (mimeType !== RESOURCE_MIME_TYPE) throw new Error(`${uri} is ${mimeType}`);
  const result = await client.callTool({ name, arguments: input });
  const page = await browser.newPage();
  await page.exposeFunction("callTool", async (params) => {
    const answer = await client.callTool(params);
    await page.evaluate(() => (window.viewCalls = (window.viewCalls ?? 0) + 1));
    return answer;
  });
  await page.addScriptTag({ content: outputFiles[0].text });
  await page.evaluate((view) => window.showView(view), { html, input, result, written });
  const view = page.frameLocator("iframe");
  if (until) await view.locator(until).first().waitFor();
  await page.waitForFunction((n) => (window.viewCalls ?? 0) >= n && window.viewHeight >= 0, calls);
  const text = await view.locator("body").innerText();
  await page.close();
  return text;
}

try {
  for await (const line of createInterface({ input: process.stdin })) {
    const order = JSON.parse(line);
    console.log(JSON.stringify(await (order.show ? show(order.show) : client.callTool(order))));
  }
} finally {
  await Promise.all([browser.close(), client.close()]);
}
