// The instructor's pages and a learner's own. They all work without this script.
{
  const find = (selector) => document.querySelector(selector);
  const each = (selector, act) => document.querySelectorAll(selector).forEach(act);

  each("[data-zone]", (zone) => {
    const form = zone.closest("form");
    zone.textContent = `(${Intl.DateTimeFormat().resolvedOptions().timeZone})`;
    // The offset on the day of the cut-off, which the clocks may since have changed.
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

  // A download leaves the page as it was. Whichever group is chosen, it holds all who had no link.
  each("[data-makes-links]", (form) =>
    form.addEventListener("formdata", () => {
      each("[data-once-linked]", (cell) => (cell.textContent = cell.dataset.onceLinked));
      form.querySelector("[value=new]")?.remove();
    }),
  );

  each("[data-continues]", (form) => form.requestSubmit());

  each("[data-forgets]", () => document.dispatchEvent(new Event("eighty:left")));

  const join = find("#join");
  const readLink = async () => {
    if (!location.hash) return;
    join.link.value = location.hash;
    history.replaceState(null, "", location.pathname); // Going back must not bring the link back.
    const body = new URLSearchParams({ link: join.link.value });
    const who = await (await fetch(`${join.action}who`, { method: "POST", body })).json();
    const show = (selector, text) => Object.assign(find(selector), { textContent: text, hidden: !text });
    show("#join-title", who.title ?? "Sign in");
    show("#join-class", who.class && `Your work will count in ${who.class}.`);
    show("#join-error", who.error);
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
