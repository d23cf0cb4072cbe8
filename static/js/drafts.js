// Drafts save as they are typed. Until the server has one, a copy waits in this browser.
{
  const PAUSE_MS = 400;
  const RETRY_MS = 5000;
  const tab = crypto.getRandomValues(new Uint32Array(2)).join("");
  let counter = 0;
  const unsent = new Map();
  const timers = new Map();

  const address = (form) => form.getAttribute("hx-post");
  const names = (form) => form.dataset.draft.split(" ");
  const typed = (form) => [...new FormData(form)].filter(([name]) => names(form).includes(name));
  const formAt = (url) => [...document.querySelectorAll("form[data-draft]")].find((form) => address(form) === url);
  const slotAt = (url) => formAt(url)?.closest("[data-block]").querySelector(".block-notice");

  // Storage may be blocked or full. The server's copy is the one that counts.
  const stored = (url, use) => {
    try {
      return use(localStorage, `eighty:${document.body.dataset.owner}:${url}`);
    } catch {
      return null;
    }
  };
  const forget = (url) => {
    unsent.delete(url);
    clearTimeout(timers.get(url));
    stored(url, (storage, key) => storage.removeItem(key));
  };
  const sendLater = (url, wait) => {
    clearTimeout(timers.get(url));
    timers.set(url, setTimeout(send, wait, url));
  };

  async function send(url) {
    const draft = unsent.get(url);
    if (!draft) return;
    clearTimeout(timers.get(url));
    const { stamp, base, fields } = draft;
    const { status, text, error } = await eighty.post(url, [
      ...Object.entries({ action: "draft", quiet: "1", stamp, base }),
      ...fields,
    ]);
    if (unsent.get(url) !== draft) return;
    const slot = slotAt(url);
    if (status === 409) {
      if (slot) htmx.swap({ text, target: slot, swap: "innerMorph", sourceElement: slot });
    } else if (error) {
      if (!slot?.textContent) eighty.notify(slot, error);
      if (status === 0 || status === 429 || status >= 500) sendLater(url, RETRY_MS);
    } else {
      if (slot?.dataset.failed) eighty.notify(slot, "");
      forget(url);
    }
    if (slot) slot.dataset.failed = error ? "yes" : "";
  }

  eighty.on("input", ({ target }) => {
    const form = target.closest("form[data-draft]");
    if (!form || !names(form).includes(target.name)) return;
    const url = address(form);
    const draft = { stamp: `${tab}.${++counter}`, base: form.elements.base.value, fields: typed(form) };
    unsent.set(url, draft);
    stored(url, (storage, key) => storage.setItem(key, JSON.stringify(draft)));
    sendLater(url, PAUSE_MS);
  });

  // An action carries the draft with it.
  eighty.on("htmx:config:request", ({ detail: { ctx } }) => {
    if (ctx.request.method !== "POST" || !ctx.sourceElement.closest("[data-block]")) return;
    ctx.request.body.set("stamp", `${tab}.${++counter}`);
    const url = address(ctx.sourceElement);
    if (unsent.get(url)?.fields.every(([name]) => ctx.request.body.has(name))) ctx.draft = unsent.get(url);
  });
  eighty.on("htmx:after:request", ({ detail: { ctx } }) => {
    const url = ctx.request.action;
    const kept = ctx.response.raw.ok && !ctx.response.headers.has("Draft-Conflict");
    if (kept && ctx.draft && ctx.draft === unsent.get(url)) forget(url);
  });

  const flush = () => [...unsent.keys()].forEach(send);
  eighty.on("eighty:leaving", flush);
  eighty.on("visibilitychange", () => document.hidden && flush());
  addEventListener("pagehide", flush);

  eighty.on("click", ({ target }) => {
    const form = target.closest("[data-discard]")?.closest("form");
    if (form) forget(address(form));
  });

  const fill = (form, fields) => {
    const values = new URLSearchParams(fields);
    for (const name of names(form)) {
      const queue = values.getAll(name);
      const controls = [...form.elements].filter((one) => one.name === name);
      for (const control of controls) {
        if (control.matches("[type=radio],[type=checkbox]")) control.checked = queue.includes(control.value);
        // A row of hidden fields stands for an order, and each belongs to its own item.
        else if (control.type !== "hidden" || controls.length === 1) control.value = queue.shift() ?? "";
      }
    }
  };

  // Put back what never reached the server. This listens first, before an editor reads its field.
  const restore = ({ target }) => {
    if (target.matches("[data-block]")) return;
    for (const form of target.querySelectorAll("form[data-draft]")) {
      const url = address(form);
      const draft = unsent.get(url) ?? stored(url, (storage, key) => JSON.parse(storage.getItem(key)));
      if (!draft) continue;
      if (draft.stamp === form.elements.base.value) {
        forget(url);
        continue;
      }
      fill(form, draft.fields);
      form.elements.base.value = draft.stamp;
      unsent.set(url, draft);
      send(url).then(() => form.dataset.live && !unsent.has(url) && form.requestSubmit());
    }
  };
  eighty.on("eighty:shown", restore, true);
}
