// A block's requests: a late reply never wins, typing is never overwritten, and failure is visible.
{
  const DOUBLE_CLICK_MS = 500;
  let requests = 0;
  const newestShown = new WeakMap();
  const lastEdited = new WeakMap();
  const lastSent = new WeakMap();

  const controls = (block) =>
    [...block.querySelectorAll("input:not([type=hidden],[type=file]), textarea, option")].filter(
      (control) => !control.closest("[data-morph-skip]"),
    );
  const property = (control) =>
    control.matches("option") ? "selected" : control.matches("[type=radio],[type=checkbox]") ? "checked" : "value";
  const DEFAULTS = { selected: "defaultSelected", checked: "defaultChecked", value: "defaultValue" };
  const snapshot = (block) => new Map(controls(block).map((control) => [control, control[property(control)]]));
  // A result is about what was sent, not what has been typed since.
  const markOutdated = (block) => {
    for (const result of block.querySelectorAll(".verdict, .ran, .follow .stages")) result.classList.add("outdated");
  };
  const slot = (block) => block.querySelector(".block-notice");

  const isRepeat = (form, body) => {
    const said = JSON.stringify([...body].filter(([name]) => !["base", "original", "token", "stamp"].includes(name)));
    const last = lastSent.get(form);
    lastSent.set(form, { said, at: performance.now() });
    return last?.said === said && performance.now() - last.at < DOUBLE_CLICK_MS && !last.failed;
  };

  const fail = (ctx, text) => {
    if (lastSent.has(ctx.sourceElement)) lastSent.get(ctx.sourceElement).failed = true;
    eighty.notify(slot(ctx.block), text);
    if (!ctx.live) slot(ctx.block).scrollIntoView({ block: "nearest" });
  };

  eighty.on("htmx:config:request", (event) => {
    const { ctx } = event.detail;
    const { sourceElement: form, request } = ctx;
    if (!(ctx.block = form.closest("[data-block]"))) return;
    ctx.live = ctx.sourceEvent?.type === "input";
    if (ctx.live) request.body.set("action", form.dataset.live);
    const grades = ["check", "submit"].includes(request.body.get("action"));
    if (grades && isRepeat(form, request.body)) return event.preventDefault();
    if (request.method === "POST") request.body.set("_owner", eighty.owners[0]);
    ctx.order = ++requests;
    ctx.sent = snapshot(ctx.block);
    // Aborting would close the connection and show nothing while a slider moves. Let replaced
    // requests finish, and drop those whose reply comes late. Only a time-out gives a reason.
    const { abort } = request;
    request.abort = (reason) => reason && abort(reason);
  });

  eighty.on("htmx:before:request", ({ detail: { ctx } }) => {
    if (!ctx.block) return;
    // An upload shows its own progress.
    if (!ctx.block.querySelector("[type=file]")) ctx.arrived = eighty.watch(slot(ctx.block));
    if (ctx.request.method !== "POST") return;
    eighty.writing(ctx.request.action, new Promise((resolve) => (ctx.landed = resolve)));
  });
  eighty.on("htmx:finally:request", ({ detail: { ctx } }) => {
    ctx.arrived?.();
    ctx.landed?.();
  });

  eighty.on("htmx:after:request", (event) => {
    const { ctx } = event.detail;
    if (!ctx.block) return;
    if (ctx.order < newestShown.get(ctx.block)) return event.preventDefault();
    newestShown.set(ctx.block, ctx.order);
    if (!ctx.response.raw.ok) {
      event.preventDefault();
      return fail(ctx, eighty.reason(ctx.response.raw, ctx.text));
    }
    ctx.editedSince = [...snapshot(ctx.block)].filter(([control, now]) => now !== ctx.sent.get(control));
    ctx.typedSince = lastEdited.get(ctx.block) >= ctx.order;
    ctx.hadFocus = ctx.block.contains(document.activeElement);
  });

  eighty.on("htmx:error", ({ detail: { ctx } }) => ctx?.block && fail(ctx, eighty.UNREACHABLE));

  eighty.on("htmx:after:swap", ({ detail: { ctx } }) => {
    const { block } = ctx;
    if (!block) return;
    const edited = new Map(ctx.editedSince);
    for (const control of controls(block)) {
      const name = property(control);
      const wanted = edited.get(control) ?? control[DEFAULTS[name]];
      if (control[name] !== wanted) control[name] = wanted;
    }
    if (ctx.typedSince) markOutdated(block);
    eighty.shown(block);
    const news = [...block.querySelectorAll("[data-announce]")].filter((part) => !part.closest(".stale"));
    eighty.announce(news.map((part) => part.textContent).join(" "), ctx.live ? 700 : 60);
    if (ctx.live) return;
    const verdict = block.querySelector(".verdict");
    const lost = ctx.hadFocus && !block.contains(document.activeElement);
    const focus = block.querySelector("[data-focus]") ?? (lost && (verdict ?? block));
    if (focus) {
      if (focus.tabIndex < 0) focus.tabIndex = -1;
      focus.focus({ preventScroll: focus === block });
    } else if (verdict && ctx.request.submitter) {
      verdict.scrollIntoView({ block: "nearest" });
    }
    // The same verdict twice would otherwise look as if nothing had happened.
    if (matchMedia("(prefers-reduced-motion: no-preference)").matches) {
      verdict?.animate({ translate: ["0 6px", "0 0"] }, 180);
    }
  });

  eighty.on("input", ({ target }) => {
    const block = target.closest("[data-block]");
    if (!block || !target.form?.dataset.draft?.split(" ").includes(target.name)) return;
    lastEdited.set(block, requests);
    markOutdated(block);
  });
}
