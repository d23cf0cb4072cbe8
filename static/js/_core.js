// What the other scripts share. This file sorts first in the bundle.
const eighty = {
  // The ids that this learner's pages carry, the current one first.
  owners: document.body.dataset.owners.split(" "),

  on: (type, listener, options) => document.addEventListener(type, listener, options),
  emit: (type, detail) => document.dispatchEvent(new CustomEvent(type, { detail })),

  // Tells the other scripts that the element has new content.
  shown: (element) => element.dispatchEvent(new Event("eighty:shown", { bubbles: true })),

  parse: (html) => new DOMParser().parseFromString(html, "text/html"),

  // Speaks to screen readers. The wait turns a run of keystrokes into one announcement.
  announce(text, wait = 60) {
    const region = document.getElementById("_announcer");
    region.textContent = "";
    clearTimeout(eighty.announceTimer);
    eighty.announceTimer = setTimeout(() => (region.textContent = text.slice(0, 600)), wait);
  },

  // Shows a notice in the slot, or clears the slot if there is no text.
  notify(slot, text) {
    if (!slot || slot.textContent === text) return;
    const notice = Object.assign(document.createElement("p"), { className: "notice", textContent: text });
    slot.replaceChildren(...(text ? [notice] : []));
  },
};

eighty.on("DOMContentLoaded", () => eighty.shown(document.body));

// The server writes times in UTC, because it does not know the reader's time zone.
eighty.on("eighty:shown", ({ target }) => {
  for (const time of target.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
});
