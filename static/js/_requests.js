// Every request goes through htmx. A block's form is sent by its attributes (see blocks.js), and
// scripts call eighty.request or eighty.post. Each ends in a reply, { status, headers, text, error }.
// The error is a sentence for the learner, or empty. The status is 0 if the server did not answer.
{
  const SLOW = "The server is taking longer than usual. Still waiting…";
  const SLOW_MS = 5000;
  const TIMEOUT_MS = 30000;
  // Browsers allow 64 kB in all for the requests that outlive a page.
  const KEEPALIVE_BYTES = 30000;

  eighty.UNREACHABLE = "The server could not be reached. What you typed is still here; try again in a moment.";

  eighty.replyFrom = ({ response, text }) => {
    if (text === undefined) return { status: 0, error: eighty.UNREACHABLE };
    const { status, headers, raw } = response;
    // Our own errors are plain text. Any other comes from a proxy that could not reach us.
    const isOurs = headers.get("Content-Type")?.startsWith("text/plain");
    return { status, headers, text, error: raw.ok ? "" : (isOurs && text) || eighty.UNREACHABLE };
  };

  // Resolves to the reply and leaves the page as it is. The fields are pairs of a name and a value.
  eighty.request = async (url, { method = "GET", fields = [], timeout = TIMEOUT_MS } = {}) => {
    // htmx sends one request at a time from each element, so this one gets an element of its own.
    const source = Object.assign(document.createElement("span"), { hidden: true });
    let reply = eighty.replyFrom({});
    htmx.on(source, "htmx:config:request", ({ detail: { ctx } }) => {
      for (const [name, value] of fields) ctx.request.body.append(name, value);
      ctx.request.timeout = timeout;
      // This lets a draft arrive even if its tab is being closed.
      ctx.request.keepalive = method === "POST" && String(new URLSearchParams(fields)).length < KEEPALIVE_BYTES;
    });
    htmx.on(source, "htmx:after:request", ({ detail: { ctx } }) => {
      reply = eighty.replyFrom(ctx);
      ctx.text = ""; // Otherwise htmx would apply the reply's <hx-partial> elements.
    });
    document.body.append(source);
    await htmx.ajax(method, url, { source, swap: "none" });
    source.remove();
    return reply;
  };

  eighty.post = (url, fields) => eighty.request(url, { method: "POST", fields });

  // Shows a notice in the slot if a reply is slow. Call the result when the reply has come.
  eighty.warnIfSlow = (slot) => {
    const timer = setTimeout(eighty.notify, SLOW_MS, slot, SLOW);
    return () => {
      clearTimeout(timer);
      if (slot?.textContent === SLOW) eighty.notify(slot, "");
    };
  };

  // Unfinished posts are tracked, so that a section is never fetched before its changes are saved.
  const writes = new Map();
  eighty.trackWrite = async (url, promise) => {
    const { pathname, search: changesBlock } = new URL(url, location);
    writes.set(promise, pathname);
    if (changesBlock) eighty.emit("eighty:writing", pathname);
    await promise;
    writes.delete(promise);
    if (changesBlock) eighty.emit("eighty:written");
  };
  // Waits for the posts to one section, or without a path for all of them.
  eighty.afterWrites = (path) =>
    Promise.all([...writes].filter(([, to]) => !path || to === path).map(([promise]) => promise));

  const finishWrite = new WeakMap();
  htmx.on("htmx:before:request", ({ detail: { ctx } }) => {
    if (ctx.request.method !== "POST") return;
    eighty.trackWrite(ctx.request.action, new Promise((resolve) => finishWrite.set(ctx, resolve)));
  });
  htmx.on("htmx:finally:request", ({ detail: { ctx } }) => finishWrite.get(ctx)?.());

  // The server refuses a post from a page that was made for a different learner than its cookie's.
  htmx.on("htmx:config:request", ({ detail: { ctx } }) => {
    if (ctx.request.method === "POST") ctx.request.body.set("_owner", eighty.owners[0]);
  });
}
