// The browser side of an MCP Apps host: the official bridge, and a sandboxed frame.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

// Hosts put a view in its frame in one of two ways. No policy is added here, so that the view's
// own is what is tested.
window.showView = async ({ html, input, result, written }) => {
  const frame = document.createElement("iframe");
  frame.sandbox = written ? "allow-scripts allow-same-origin" : "allow-scripts";
  document.body.append(frame);
  const bridge = new AppBridge(null, { name: "test host", version: "1" }, { serverTools: {} });
  bridge.oncalltool = (params) => window.callTool(params);
  bridge.onsizechange = ({ height }) => (window.viewHeight = height);
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  if (written) {
    frame.contentDocument.write(html);
    frame.contentDocument.close();
  } else {
    frame.srcdoc = html;
  }
  await initialized;
  await bridge.sendToolInput({ arguments: input });
  await bridge.sendToolResult(result);
};
