// Puts CodeMirror over each code textarea. The textarea stays the form's field, and the learner
// can still use it if the editor cannot be loaded.
{
  const editors = new Map();

  const setCode = (container, code) => {
    const field = container.querySelector("textarea");
    field.value = code;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  };

  const mount = async (container) => {
    const { createEditor } = await import(container.dataset.editor);
    if (!container.isConnected || editors.has(container)) return;
    const field = container.querySelector("textarea");
    const id = container.closest("[data-block]").id;
    const focused = document.activeElement === field;
    container.style.setProperty("--least", `${field.offsetHeight}px`);
    const editor = createEditor({
      parent: container,
      code: field.value,
      selection: focused ? { anchor: field.selectionStart, head: field.selectionEnd } : undefined,
      attributes: { "aria-labelledby": `${id}--label`, "aria-describedby": `${id}--keys`, tabindex: 0 },
      onChange: (code) => code === field.value || setCode(container, code),
      onRun: () => field.form.requestSubmit(document.getElementById(`${id}--run`)),
    });
    editors.set(container, editor);
    field.hidden = true;
    field.labels[0].onclick = editor.focus;
    field.addEventListener("input", () => editor.show(field.value));
    if (focused) editor.focus();
  };

  // Asks about the sandbox while it is starting, until it is ready or has failed.
  const pollSandbox = async (notice) => {
    await new Promise((resolve) => setTimeout(resolve, 1500));
    if (!notice.isConnected || !notice.dataset.preparing) return;
    const { text, error } = await eighty.request(notice.dataset.preparing);
    if (!error) {
      const now = eighty.parse(text).getElementById(notice.id);
      eighty.notify(notice, now.textContent.trim());
      if (!now.dataset.preparing) return delete notice.dataset.preparing;
    }
    pollSandbox(notice);
  };

  eighty.on("eighty:shown", (event) => {
    for (const [container, editor] of editors) {
      if (container.isConnected) continue;
      editor.destroy();
      editors.delete(container);
    }
    event.target.querySelectorAll("[data-editor]").forEach(mount);
    event.target.querySelectorAll("[data-preparing]").forEach(pollSandbox);
  });

  // A hint is read beside the results that prompted it, so they stay, without being read out again.
  eighty.on("eighty:replying", ({ detail: { block, name } }) => {
    const helping = ["hint", "solution"].includes(name);
    for (const part of block.querySelectorAll(".results, .follow")) {
      part.toggleAttribute("data-morph-skip", helping);
      for (const news of part.querySelectorAll("[data-announce]")) delete news.dataset.announce;
    }
  });

  // The editor draws only the lines in view, so a plain copy is printed in its place.
  addEventListener("beforeprint", () => {
    for (const container of document.querySelectorAll("[data-editor]")) {
      container.dataset.printed = container.querySelector("textarea").value;
    }
  });

  // A reply leaves the editor alone, unless it was asked for other code and nothing was typed since.
  eighty.on("eighty:replying", ({ detail: { block, name, fields, reply, typedSince } }) => {
    const container = block.querySelector("[data-editor]");
    if (!container || typedSince || !(fields.has("restore") || name === "reset")) return;
    const field = container.querySelector("textarea");
    field.value = eighty.parse(reply.text).querySelector("[data-editor] textarea").value;
    editors.get(container)?.show(field.value);
  });
}
