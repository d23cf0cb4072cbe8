// Conveniences for the instructor's pages and the account pages, which all work without them.
{
  const find = (selector) => document.querySelector(selector);
  const each = (selector, act) => document.querySelectorAll(selector).forEach(act);

  each("[data-zone]", (zone) => {
    const form = zone.closest("form");
    zone.textContent = `(${Intl.DateTimeFormat().resolvedOptions().timeZone})`;
    // Use the offset on the day of the cut-off, because daylight saving may have changed it since.
    form.addEventListener("submit", () => {
      form.offset.value = -new Date(form.until.value).getTimezoneOffset() || 0;
    });
  });

  // Text without case or accents. Letters with a stroke have no accent to remove.
  const PLAIN = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss", "’": "'" };
  const fold = (text) =>
    text.toLowerCase().normalize("NFKD").replace(/\p{M}|[øłđıß’]/gu, (letter) => PLAIN[letter] ?? "");

  each("[data-finds]", (box) => {
    let rows;
    box.addEventListener("input", () => {
      // A row's heading holds the name and identifiers. Its other cells are statuses and scores.
      rows ??= [...document.querySelectorAll(`#${box.dataset.finds} tbody th`)].map((heading) => [
        heading.parentElement,
        ` ${fold(heading.textContent)}`,
      ]);
      // One word may be anywhere. Several must each begin a word, in any order.
      const words = fold(box.value).match(/[^\s,]+/g) ?? [];
      const wanted = words.length > 1 ? words.map((word) => ` ${word}`) : words;
      for (const [row, text] of rows) row.hidden = !wanted.every((word) => text.includes(word));
    });
  });

  each("[data-copies]", (button) => {
    const field = document.getElementById(button.dataset.copies);
    button.hidden = !navigator.clipboard; // Browsers offer it only over HTTPS and on localhost.
    field.addEventListener("focus", () => field.select());
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(field.value);
      button.textContent = "Copied";
    });
  });

  // A download does not reload the page, so update it here. Every choice of group includes all
  // who had no link.
  each("[data-makes-links]", (form) =>
    form.addEventListener("formdata", () => {
      each("[data-once-linked]", (cell) => (cell.textContent = cell.dataset.onceLinked));
      form.querySelector("[value=new]")?.remove();
    }),
  );

  each("[data-continues]", (form) => form.requestSubmit());

  each("[data-forgets]", () => eighty.emit("eighty:left"));

  const join = find("#join");
  const readLink = async () => {
    if (!location.hash) return;
    join.link.value = location.hash;
    // The link must not stay in the history, or be sent in htmx's HX-Current-URL header.
    history.replaceState(null, "", location.pathname);
    const { text, error } = await eighty.post(`${join.action}who`, [["link", join.link.value]]);
    const who = error ? {} : JSON.parse(text);
    const show = (selector, text) => Object.assign(find(selector), { textContent: text, hidden: !text });
    show("#join-title", who.title ?? "Sign in");
    show("#join-class", who.class && `Your work will count in ${who.class}.`);
    show("#join-error", who.error ?? error);
    find("#join-field").hidden = !who.error;
    find("#join-learner").hidden = who.instructor;
    if (who.error) join.link.value = "";
  };
  if (join) {
    readLink();
    addEventListener("hashchange", readLink);
    addEventListener("pagehide", () => join.reset());
  }
}
