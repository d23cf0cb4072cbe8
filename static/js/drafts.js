// Saves drafts as they are typed. Until the server has one, a copy is kept in localStorage.
// A draft's stamp is `<tab>.<counter>`, and its base is the stamp of the draft that it was typed over.
{
  const PAUSE_MS = 400;
  const RETRY_MS = 5000;
  const tab = crypto.getRandomValues(new Uint32Array(2)).join("");
  let counter = 0;
  // These are indexed by storage key, which names the learner, the block's address and the tab that typed it.
  const unsent = new Map();
  const timers = new Map();

  const address = (form) => form.getAttribute("hx-post");
  const ownKey = (form) => `eighty:${eighty.owners[0]}:${address(form)}:${tab}`;
  const addressIn = (key) => key.split(":")[2];
  const names = (form) => form.dataset.draft.split(" ");
  const typed = (form) => [...new FormData(form)].filter(([name]) => names(form).includes(name));
  const formAt = (url) => [...document.querySelectorAll("form[data-draft]")].find((form) => address(form) === url);

  // Storage may be blocked or full. The server's copy is the one that counts.
  const stored = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };
  const forget = (key, draft) => {
    if (unsent.get(key) === draft) unsent.delete(key);
    // The tab that typed it may have typed more since.
    stored((storage) => JSON.parse(storage.getItem(key))?.stamp === draft.stamp && storage.removeItem(key));
  };
  const sendLater = (key, wait) => {
    clearTimeout(timers.get(key));
    timers.set(key, setTimeout(send, wait, key));
  };

  async function send(key) {
    const draft = unsent.get(key);
    if (!draft) return;
    clearTimeout(timers.get(key));
    const { stamp, base, fields, late } = draft;
    const { status, text, error } = await eighty.post(addressIn(key), [
      ...Object.entries({ action: "draft", quiet: 1, stamp, base, ...(late && { late: 1 }) }),
      ...fields,
    ]);
    const slot = formAt(addressIn(key))?.closest("[data-block]").querySelector(".block-notice");
    if (error) {
      if (unsent.get(key) !== draft) return;
      // If the learner has left the draft's section, the warning goes in the page's banner.
      eighty.notify(slot ?? (key.endsWith(tab) && document.getElementById("_banner")), error);
      draft.late = true;
      if (status === 0 || status === 429 || status >= 500) sendLater(key, RETRY_MS);
    } else {
      forget(key, draft);
      if (slot?.dataset.failed) eighty.notify(slot, "");
      if (slot && text) {
        await htmx.swap({ text, target: slot, swap: "innerMorph", sourceElement: slot });
        eighty.shown(slot.parentElement);
      }
    }
    if (slot) slot.dataset.failed = error ? "yes" : "";
  }

  eighty.on("input", ({ target }) => {
    const form = target.closest("form[data-draft]");
    if (!form || !names(form).includes(target.name)) return;
    const key = ownKey(form);
    const draft = { stamp: `${tab}.${++counter}`, base: form.elements.base.value, fields: typed(form) };
    unsent.set(key, draft);
    stored((storage) => storage.setItem(key, JSON.stringify(draft)));
    sendLater(key, PAUSE_MS);
  });

  // A block's form holds its draft, so sending the form saves the draft too.
  eighty.on("eighty:sending", async ({ detail: { form, fields, finished } }) => {
    if (!form.matches("[data-draft]")) return;
    fields.set("stamp", `${tab}.${++counter}`);
    const key = ownKey(form);
    const draft = unsent.get(key);
    if (!draft) return;
    // Typing may have come back to what the page first showed, and that must be saved too.
    fields.delete("original");
    const { error, headers } = await finished;
    if (!error && !headers.has("Draft-Unsaved")) forget(key, draft);
  });

  const flush = () => [...unsent.keys()].forEach(send);
  eighty.on("eighty:leaving", flush);
  eighty.on("visibilitychange", () => document.hidden && flush());
  addEventListener("pagehide", flush);
  addEventListener("online", flush);

  const fill = (form, fields) => {
    const values = new URLSearchParams(fields);
    for (const name of names(form)) {
      const queue = values.getAll(name);
      const controls = [...form.elements].filter((one) => one.name === name);
      for (const control of controls) {
        if (control.matches("[type=radio],[type=checkbox]")) control.checked = queue.includes(control.value);
        else if (control.type !== "hidden") control.value = queue.shift() ?? "";
      }
    }
    form.dispatchEvent(new CustomEvent("eighty:filled", { bubbles: true, detail: values }));
  };

  // Shows an unsent draft if it continues the one in the form. This listens in the capture phase,
  // so that it runs before an editor reads its field.
  const restore = ({ target }) => {
    if (target.matches("[data-block]")) return;
    for (const form of target.querySelectorAll("form[data-draft]")) {
      const { base } = form.elements;
      const [savedBy, savedCount] = base.value.split(".");
      const [key, draft] =
        [...unsent].findLast(([key, { stamp, base: from }]) => {
          const [by, count] = stamp.split(".");
          const follows = by === savedBy ? +count > +savedCount : by === tab || from === base.value;
          return follows && addressIn(key) === address(form);
        }) ?? [];
      if (!draft) continue;
      fill(form, draft.fields);
      base.value = draft.stamp;
      if (form.dataset.live) send(key).then(() => unsent.has(key) || form.requestSubmit());
    }
  };
  eighty.on("eighty:shown", restore, true);

  // Send the drafts that this learner's other tabs, open or closed, could not send.
  for (const key of stored(Object.keys) ?? []) {
    const [site, owner] = key.split(":");
    const draft = site === "eighty" && eighty.owners.includes(owner) && stored((s) => JSON.parse(s.getItem(key)));
    if (draft) unsent.set(key, { ...draft, late: true });
  }
  eighty.on("DOMContentLoaded", flush);
}
