// What the other scripts share. This file sorts first in the bundle.
const eighty = {
  UNREACHABLE: "The server could not be reached. What you typed is still here; try again in a moment.",

  SLOW: "The server is taking longer than usual. Still waiting…",
  SLOW_MS: 5000,
  TIMEOUT_MS: 30000,

  // The names that this learner's pages carry. The server refuses a post under any other.
  owners: document.body.dataset.owners.split(" "),

  on: (type, listener, options) => document.addEventListener(type, listener, options),

  shown: (element) => element.dispatchEvent(new Event("eighty:shown", { bubbles: true })),

  // Waiting lets a run of keystrokes end in one announcement.
  announce(text, wait = 60) {
    const region = document.getElementById("_announcer");
    region.textContent = "";
    clearTimeout(eighty.announcing);
    eighty.announcing = setTimeout(() => (region.textContent = text.slice(0, 600)), wait);
  },

  notify(slot, text) {
    if (!slot || slot.textContent === text) return;
    const notice = Object.assign(document.createElement("p"), { className: "notice", textContent: text });
    slot.replaceChildren(...(text ? [notice] : []));
  },

  // Says so while a reply is slow to come. Call the result when it has come.
  watch(slot) {
    const timer = setTimeout(eighty.notify, eighty.SLOW_MS, slot, eighty.SLOW);
    return () => {
      clearTimeout(timer);
      if (slot?.textContent === eighty.SLOW) eighty.notify(slot, "");
    };
  },

  // Our own refusals are plain text. Anything else comes from a proxy that could not reach us.
  reason: (response, text) =>
    response.headers.get("Content-Type")?.startsWith("text/plain") ? text : eighty.UNREACHABLE,

  async request(url, options) {
    try {
      const signal = AbortSignal.timeout(eighty.TIMEOUT_MS);
      const response = await fetch(url, { headers: { "HX-Request": "true" }, signal, ...options });
      const text = await response.text();
      return { status: response.status, text, error: response.ok ? "" : eighty.reason(response, text) };
    } catch {
      return { status: 0, error: eighty.UNREACHABLE };
    }
  },

  // A post that outlives the page, if it is small enough for the browser to allow that.
  post(url, fields) {
    const body = new URLSearchParams(fields);
    body.set("_owner", eighty.owners[0]);
    const keepalive = String(body).length < 30000;
    return eighty.writing(url, eighty.request(url, { method: "POST", body, keepalive }));
  },

  // Writes under way, so that a section is never fetched before its own changes have landed.
  writes: new Map(),
  writing(url, promise) {
    const { pathname, search: changesBlock } = new URL(url, location);
    eighty.writes.set(promise, pathname);
    if (changesBlock) document.dispatchEvent(new CustomEvent("eighty:writing", { detail: pathname }));
    return promise.finally(() => {
      eighty.writes.delete(promise);
      if (changesBlock) document.dispatchEvent(new Event("eighty:written"));
    });
  },
  written: (path) =>
    Promise.all([...eighty.writes].filter(([, to]) => !path || to === path).map(([promise]) => promise)),
};

eighty.on("DOMContentLoaded", () => eighty.shown(document.body));

// Whatever scrolls sideways must be reachable by keyboard.
{
  const reach = () => {
    for (const box of document.querySelectorAll(".scroll")) {
      if (box.toggleAttribute("data-wide", box.scrollWidth > box.clientWidth)) box.tabIndex = 0;
    }
  };
  for (const type of ["eighty:shown", "eighty:stepped", "toggle"]) {
    eighty.on(type, () => requestAnimationFrame(reach), true);
  }
  addEventListener("resize", reach);
  document.fonts.addEventListener("loadingdone", reach);
}

eighty.on("eighty:shown", ({ target }) => {
  for (const time of target.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
});
