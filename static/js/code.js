// Puts CodeMirror over each code textarea. The textarea stays the form's field, and is all there
// is if the editor cannot be loaded.
{
  const editors = new Map();

  const setCode = (holder, code) => {
    const field = holder.querySelector("textarea");
    field.value = code;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  };

  const offerUndo = (holder) => {
    const [replaced, undo] = holder.closest("form").querySelector(".reset").children;
    undo.hidden = ["", holder.dataset.firstCode].includes(replaced.value);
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
    for (const holder of event.target.querySelectorAll("[data-editor]")) {
      offerUndo(holder);
      mount(holder);
    }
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

  // Reset needs no server. Undoing it swaps the two versions, so neither is ever lost.
  eighty.on("click", (event) => {
    const button = event.target.closest(".reset button");
    if (!button) return;
    event.preventDefault();
    const holder = button.form.querySelector("[data-editor]");
    const typed = holder.querySelector("textarea").value;
    const [replaced, undo, reset] = button.parentNode.children;
    const code = button === undo ? replaced.value : holder.dataset.firstCode;
    if (button === undo) reset.focus();
    else if (code === typed) return;
    replaced.value = typed;
    offerUndo(holder);
    setCode(holder, code);
  });
}
