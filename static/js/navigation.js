// Moving between sections. Neighbours are fetched ahead, so a move does not wait for the network.
eighty.on("DOMContentLoaded", () => {
  const section = () => document.getElementById("_section");
  if (!section()) return;
  const banner = document.getElementById("_banner");
  const links = () => [...document.querySelectorAll("#_outline a")];
  const paths = () => links().map((link) => link.pathname);
  const current = () => new URL(section().dataset.section, location).pathname;
  const otherTabs = new BroadcastChannel("eighty-progress");
  const ahead = new Map();
  const scrolledTo = new Map();
  let wanted = current();
  let moves = 0;
  let saves = 0;
  // Once the learner has used the section, it is not replaced under their hands.
  let touched = false;

  // The last section sums up all the others, so it waits for every write.
  const fetchSection = (path) =>
    eighty.afterWrites(path === paths().at(-1) ? "" : path).then(() => eighty.request(path));

  // Only the current section and its neighbours are cached, and only until work in them is saved.
  function fetchAhead() {
    const all = paths();
    const place = all.indexOf(current());
    const neighbours = [all[place + 1], all[place - 1]].filter(Boolean);
    for (const path of ahead.keys()) {
      if (path === all.at(-1) || ![current(), ...neighbours].includes(path)) ahead.delete(path);
    }
    for (const path of document.hidden ? [] : neighbours) {
      if (!ahead.has(path)) ahead.set(path, fetchSection(path));
    }
  }

  async function swapSection(text) {
    await htmx.swap({ text, target: section(), select: "#_section", swap: "outerHTML settle:0", sourceElement: banner });
    const { title, number, total } = section().dataset;
    document.title = title;
    document.getElementById("_counter").textContent = `${number} / ${total}`;
    document.getElementById("_travelled").style.setProperty("--part", number / total);
    for (const link of links()) link.ariaCurrent = link.pathname === current() ? "page" : null;
    eighty.shown(section());
  }

  // Saves the learner's place. The reply holds the outline, and also the section if the copy that
  // is shown has gone stale, as it does after work on another device.
  async function markPlace() {
    const shown = section();
    const savesBefore = saves;
    touched = false;
    const marking = eighty.post(current(), [["shown", shown.dataset.state]]);
    fetchAhead();
    const { text, error } = await marking;
    if (shown !== section()) return;
    eighty.notify(banner, error);
    if (error) return;
    const target = document.getElementById("_outline");
    await htmx.swap({ text, target, select: "#_outline", swap: "outerMorph", sourceElement: banner });
    if (!eighty.parse(text).getElementById("_section")) return;
    refetch();
    if (touched) return;
    // A draft that was saved meanwhile may be missing from this copy, so ask for another.
    if (saves !== savesBefore) return markPlace();
    const focused = shown.contains(document.activeElement);
    await swapSection(text);
    if (focused) section().querySelector("h1").focus({ preventScroll: true });
  }

  async function go(path, hash = "", push = true) {
    const move = ++moves;
    wanted = path;
    if (push) scrolledTo.set(current(), scrollY);
    eighty.emit("eighty:leaving");
    document.body.classList.add("moving");
    const arrived = eighty.warnIfSlow(banner);
    let reply = await ahead.get(path);
    if (move === moves && (!reply || reply.error)) {
      ahead.set(path, fetchSection(path));
      reply = await ahead.get(path);
    }
    arrived();
    if (move !== moves) return;
    document.body.classList.remove("moving");
    if (reply.error) {
      wanted = current();
      if (!push || (reply.status > 0 && reply.status < 500)) return location.assign(path);
      eighty.notify(banner, reply.error);
      return banner.scrollIntoView({ block: "nearest" });
    }
    if (push && path !== location.pathname) history.pushState(null, "", path + hash);
    await swapSection(reply.text);
    document.querySelector(":popover-open")?.hidePopover();
    section().querySelector("h1").focus({ preventScroll: true });
    scrollTo(0, push ? 0 : (scrolledTo.get(path) ?? 0));
    if (hash) document.getElementById(hash.slice(1))?.scrollIntoView();
    eighty.announce(section().querySelector(".eyebrow").textContent);
    markPlace();
  }

  eighty.on("eighty:turn", ({ detail: by }) => {
    const path = paths()[paths().indexOf(wanted) + by];
    if (path) go(path);
  });

  eighty.on("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    const button = event.target.closest(".pager button");
    const link = event.target.closest("a[href]:not([download])");
    const path = button ? new URL(button.value, location).pathname : link?.pathname;
    if (!paths().includes(path) || (link && (link.origin !== location.origin || link.search))) return;
    if (link?.hash && path === current()) return;
    event.preventDefault();
    go(path, link?.hash);
  });

  addEventListener("popstate", () => {
    if (location.pathname !== current() || wanted !== current()) go(location.pathname, location.hash, false);
  });
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

  // What was fetched ahead goes stale when work is saved, here or in another tab.
  let refetching;
  const refetch = () => {
    ahead.clear();
    clearTimeout(refetching);
    refetching = setTimeout(fetchAhead, 300);
  };
  otherTabs.onmessage = refetch;
  eighty.on("visibilitychange", refetch);
  eighty.on("eighty:writing", ({ detail: path }) => ahead.delete(path));
  eighty.on("eighty:written", () => {
    saves++;
    otherTabs.postMessage("");
  });
  eighty.on("eighty:sending", async ({ detail: { form, finished } }) => {
    if (!form.matches("[data-graded]") || (await finished).status === 0) return;
    // The summary in the last section shows every verdict.
    const last = paths().at(-1);
    if (ahead.has(last)) ahead.set(last, fetchSection(last));
  });
  for (const type of ["input", "submit", "eighty:stepped"]) eighty.on(type, () => (touched = true), true);

  markPlace();
  // An address with `block=` asks for one view of that block, which a fresh copy would not show.
  touched ||= location.search.includes("block=");
});
