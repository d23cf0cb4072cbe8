// Puts CodeMirror over each code textarea. The textarea stays the form's field, and is all there
// is if the editor cannot be loaded.
{
  const editors = new Map();

  const setCode = (holder, code) => {
    const field = holder.querySelector("textarea");
    field.value = code;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  };

  const mount = async (holder) => {
    const { createEditor } = await import(holder.dataset.editor);
    if (!holder.isConnected || editors.has(holder)) return;
    const field = holder.querySelector("textarea");
    const id = holder.closest("[data-block]").id;
    const focused = document.activeElement === field;
    holder.style.setProperty("--least", `${field.offsetHeight}px`);
    const editor = createEditor({
      parent: holder,
      code: field.value,
      selection: focused ? { anchor: field.selectionStart, head: field.selectionEnd } : undefined,
      attributes: { "aria-labelledby": `${id}--label`, "aria-describedby": `${id}--keys`, tabindex: 0 },
      onChange: (code) => code === field.value || setCode(holder, code),
      onRun: () => field.form.requestSubmit(document.getElementById(`${id}--run`)),
    });
    editors.set(holder, editor);
    field.hidden = true;
    field.labels[0].onclick = editor.focus;
    field.addEventListener("input", () => editor.show(field.value));
    if (focused) editor.focus();
  };

  // Follow the sandbox while it prepares, until it is ready or has failed.
  const watch = async (notice) => {
    await new Promise((resolve) => setTimeout(resolve, 1500));
    if (!notice.isConnected || !notice.dataset.preparing) return;
    const { text, error } = await eighty.request(notice.dataset.preparing);
    if (!error) {
      const now = new DOMParser().parseFromString(text, "text/html").getElementById(notice.id);
      eighty.notify(notice, now.textContent.trim());
      if (!now.dataset.preparing) return delete notice.dataset.preparing;
    }
    watch(notice);
  };

  eighty.on("eighty:shown", (event) => {
    for (const [holder, editor] of editors) {
      if (holder.isConnected) continue;
      editor.destroy();
      editors.delete(holder);
    }
    event.target.querySelectorAll("[data-editor]").forEach(mount);
    event.target.querySelectorAll("[data-preparing]").forEach(watch);
  });

  // A hint is read beside the results that prompted it, so they stay, without being read out again.
  eighty.on("htmx:after:request", ({ detail: { ctx } }) => {
    const helping = ["hint", "solution"].includes(ctx.request.body?.get?.("action"));
    for (const part of ctx.block?.querySelectorAll(".results, .follow") ?? []) {
      part.toggleAttribute("data-morph-skip", helping);
      for (const news of part.querySelectorAll("[data-announce]")) delete news.dataset.announce;
    }
  });

  // The editor draws only the lines in view, so paper gets a plain copy.
  addEventListener("beforeprint", () => {
    for (const holder of document.querySelectorAll("[data-editor]")) {
      holder.dataset.printed = holder.querySelector("textarea").value;
    }
  });

  // A reply leaves the editor alone, unless it was asked for other code and nothing was typed since.
  eighty.on("htmx:before:swap", ({ detail: { ctx, tasks } }) => {
    const holder = ctx.block?.querySelector("[data-editor]");
    const { body } = ctx.request ?? {};
    if (!holder || ctx.typedSince || !(body?.has("restore") || body?.get("action") === "reset")) return;
    const field = holder.querySelector("textarea");
    field.value = tasks[0].fragment.querySelector("[data-editor] textarea").value;
    editors.get(holder)?.show(field.value);
  });
}
