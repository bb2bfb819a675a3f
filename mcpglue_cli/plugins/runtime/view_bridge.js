// The view's side of MCP Apps: the handshake, `glue.onResult`, `glue.call` and error reports.
// `origin` is an error made on the line just above the view's own text. `scriptLine` is where the
// view's script starts, if it has only one.
function startGlueBridge({ tool, scriptLine, ...version }, origin) {
  const MOST_REPORTS = 20;
  const waiting = new Map();
  const listeners = [];
  let sent = 0;
  let reports = 0;
  let latest;

  const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
  const request = (method, params) =>
    new Promise((resolve, reject) => {
      const id = `glue-${++sent}`;
      waiting.set(id, { resolve, reject });
      post({ id, method, params });
    });

  function applyContext({ theme, styles } = {}) {
    const { style } = document.documentElement;
    if (theme) style.colorScheme = theme;
    for (const [name, value] of Object.entries(styles?.variables ?? {})) {
      style.setProperty(name, value);
    }
  }

  function reportSize() {
    const height = Math.ceil(document.documentElement.getBoundingClientRect().height);
    post({ method: "ui/notifications/size-changed", params: { height } });
  }

  // The host sends the result as soon as this is done, so the whole page must be there first.
  const ready = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve))
    .then(() =>
      request("ui/initialize", {
        protocolVersion: "2026-01-26",
        appInfo: { name: version.plugin, version: version.package },
        appCapabilities: {},
      }),
    )
    .then(({ hostContext }) => {
      applyContext(hostContext);
      post({ method: "ui/notifications/initialized" });
      new ResizeObserver(reportSize).observe(document.documentElement);
    });

  const callGateway = (fields) =>
    ready.then(() => request("tools/call", { name: tool, arguments: { ...version, ...fields } }));

  function topFrame(error) {
    const [frame, line, column] = /.*:(\d+):(\d+)\)?$/m.exec(error?.stack) ?? [];
    return frame && !frame.includes("glue-bridge") ? [Number(line), Number(column)] : [];
  }

  // Where a host uses document.write, the browser counts lines from the start of each script.
  function placeInView(line, column) {
    const [linesAbove] = topFrame(origin);
    if (linesAbove > 1) return line > linesAbove ? { line: line - linesAbove, column } : {};
    return scriptLine && line > 1 ? { line: scriptLine + line - 1, column } : {};
  }

  function report(error, place = {}) {
    if (++reports > MOST_REPORTS) return;
    callGateway({ error: String(error).slice(0, 1000), ...place }).catch(() => {});
  }

  const textOf = (result) => result.content?.[0]?.text ?? "";

  // Each on its own, so that one that throws is reported and the others still run.
  const deliver = (listener, result) =>
    queueMicrotask(() => listener(result.structuredContent, result));

  function takeResult(result) {
    if (result.isError) {
      // The model has this failure already, and the view was written for data.
      const message = Object.assign(document.createElement("pre"), { textContent: textOf(result) });
      document.body.prepend(message);
    } else {
      latest = result;
      for (const listener of listeners) deliver(listener, result);
    }
  }

  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params, result, error } = data;
    if (method === "ui/notifications/tool-result") takeResult(params);
    else if (method === "ui/notifications/host-context-changed") applyContext(params);
    else if (method === "ping" || method === "ui/resource-teardown") post({ id, result: {} });
    else if (method && id !== undefined) post({ id, error: { code: -32601, message: method } });
    else if (waiting.has(id)) {
      const { resolve, reject } = waiting.get(id);
      waiting.delete(id);
      if (error) reject(new Error(error.message));
      else resolve(result);
    }
  });

  addEventListener("error", ({ error, message, lineno, colno }) =>
    report(error ?? message, placeInView(lineno, colno)),
  );
  addEventListener("unhandledrejection", ({ reason }) =>
    report(reason, placeInView(...topFrame(reason))),
  );
  addEventListener("securitypolicyviolation", (event) =>
    report(`${event.blockedURI} was blocked: a view has no network and no eval`),
  );

  window.glue = Object.freeze({
    onResult(listener) {
      listeners.push(listener);
      if (latest) deliver(listener, latest);
    },
    async call(name, args = {}) {
      const result = await callGateway({ function: name, arguments: args });
      if (result.isError) throw new Error(textOf(result));
      return result.structuredContent;
    },
  });
}
//# sourceURL=glue-bridge
