// Follows a block's request: a late reply never wins, typing is never overwritten, and a failure is
// shown. Other scripts take part through two events, whose detail is the action:
//   eighty:sending   comes before it is sent, while `fields` (a FormData) can still be changed.
//   eighty:replying  comes just before its `reply` replaces the block.
// An action also has `form`, `block`, `name`, and `finished`, a promise of the reply.
{
  const DOUBLE_CLICK_MS = 500;
  const BOOKKEEPING = ["base", "original", "token", "stamp"];
  const DEFAULTS = { selected: "defaultSelected", checked: "defaultChecked", value: "defaultValue" };
  let actionCount = 0;
  const actions = new WeakMap();
  const newestShown = new WeakMap();
  const lastEdited = new WeakMap();
  const lastGraded = new WeakMap();

  const controls = (block) =>
    [...block.querySelectorAll("input:not([type=hidden],[type=file]), textarea, option")].filter(
      (control) => !control.closest("[data-morph-skip]"),
    );
  const property = (control) =>
    control.matches("option") ? "selected" : control.matches("[type=radio],[type=checkbox]") ? "checked" : "value";
  const snapshot = (block) => new Map(controls(block).map((control) => [control, control[property(control)]]));
  const slot = (block) => block.querySelector(".block-notice");

  // A result is about what was sent, not about what has been typed since.
  function markOutdated(block) {
    for (const result of block.querySelectorAll(".verdict, .ran, .follow .stages")) result.classList.add("outdated");
  }

  function isDoubleClick(form, fields) {
    const answer = JSON.stringify([...fields].filter(([name]) => !BOOKKEEPING.includes(name)));
    const last = lastGraded.get(form);
    lastGraded.set(form, { answer, at: performance.now() });
    return last?.answer === answer && performance.now() - last.at < DOUBLE_CLICK_MS;
  }

  function showError({ form, block, isLive }, error) {
    lastGraded.delete(form); // Trying again at once is not a double click.
    eighty.notify(slot(block), error);
    if (!isLive) slot(block).scrollIntoView({ block: "nearest" });
  }

  // Each control takes the reply's value, unless the learner changed it while waiting.
  function updateControls({ block, editedSince }) {
    for (const control of controls(block)) {
      const name = property(control);
      const wanted = editedSince.get(control) ?? control[DEFAULTS[name]];
      if (control[name] !== wanted) control[name] = wanted;
    }
  }

  function drawAttention({ block, hadFocus, submitter }) {
    const verdict = block.querySelector(".verdict");
    const lostFocus = hadFocus && !block.contains(document.activeElement);
    const focus = block.querySelector("[data-focus]") ?? (lostFocus && (verdict ?? block));
    if (focus) {
      if (focus.tabIndex < 0) focus.tabIndex = -1;
      focus.focus({ preventScroll: focus === block });
    } else if (submitter) {
      verdict?.scrollIntoView({ block: "nearest" });
    }
    // The same verdict twice would otherwise look as if nothing had happened.
    if (matchMedia("(prefers-reduced-motion: no-preference)").matches) {
      verdict?.animate({ translate: ["0 6px", "0 0"] }, 180);
    }
  }

  htmx.on("htmx:config:request", (event) => {
    const { ctx } = event.detail;
    const { sourceElement: form, sourceEvent, request } = ctx;
    const block = form.closest("[data-block]");
    if (!block) return;
    const fields = request.body;
    const isLive = sourceEvent.type === "input";
    if (isLive) fields.set("action", form.dataset.live);
    const name = fields.get("action");
    if (["check", "submit"].includes(name) && isDoubleClick(form, fields)) return event.preventDefault();
    // htmx aborts a live request when the next one starts, so nothing would show while a slider
    // moves. With a signal of its own, each request finishes, and only late replies are dropped.
    if (form.dataset.live) request.signal = AbortSignal.timeout(htmx.config.defaultTimeout);
    const isUpload = form.enctype === "multipart/form-data";
    if (isUpload) request.timeout = 0; // A large file on a slow link may take any time.

    const action = { form, block, name, fields, isLive, isUpload, submitter: sourceEvent.submitter };
    action.number = ++actionCount;
    action.sent = snapshot(block);
    action.finished = new Promise((resolve) => (action.finish = resolve));
    actions.set(ctx, action);
    eighty.emit("eighty:sending", action);
  });

  const onAction = (type, listener) =>
    htmx.on(type, (event) => {
      const action = actions.get(event.detail.ctx);
      if (action) listener(action, event);
    });

  onAction("htmx:before:request", ({ block, isUpload, finished }) => {
    if (!isUpload) finished.then(eighty.warnIfSlow(slot(block)));
  });

  onAction("htmx:after:request", (action, { detail }) => {
    const { block, number } = action;
    action.reply = eighty.replyFrom(detail.ctx);
    action.isLate = number < newestShown.get(block);
    if (action.isLate) return;
    newestShown.set(block, number);
    if (action.reply.error) showError(action, action.reply.error);
  });

  onAction("htmx:before:swap", (action, event) => {
    const { block, sent } = action;
    if (action.isLate || action.reply.error) return event.preventDefault();
    action.editedSince = new Map([...snapshot(block)].filter(([control, now]) => now !== sent.get(control)));
    action.typedSince = lastEdited.get(block) >= action.number;
    action.hadFocus = block.contains(document.activeElement);
    eighty.emit("eighty:replying", action);
  });

  onAction("htmx:after:swap", (action) => {
    const { block, isLive } = action;
    updateControls(action);
    if (action.typedSince) markOutdated(block);
    eighty.shown(block);
    const news = [...block.querySelectorAll("[data-announce]")].filter((part) => !part.closest(".stale"));
    eighty.announce(news.map((part) => part.textContent).join(" "), isLive ? 700 : 60);
    if (!isLive) drawAttention(action);
  });

  onAction("htmx:error", (action) => showError(action, eighty.UNREACHABLE));
  onAction("htmx:finally:request", (action, { detail }) => action.finish(eighty.replyFrom(detail.ctx)));

  eighty.on("input", ({ target }) => {
    const block = target.closest("[data-block]");
    if (!block || !target.form?.dataset.draft?.split(" ").includes(target.name)) return;
    lastEdited.set(block, actionCount);
    markOutdated(block);
  });
}
