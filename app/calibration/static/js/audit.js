// The server keeps none of an audit's data, so it stays in its input and is sent for each step.
{
  const HEAD_BYTES = 500000;
  const LARGE_BYTES = 1000000;
  const CHANGED = "The file has changed or moved since you chose it. Choose the file again.";
  const auditForm = (element) => element.closest?.(".block-audit form");

  // To offer the columns, the server needs only the first lines.
  const head = (bytes) => {
    // A workbook is a zip file, which begins with "PK" and cannot be read in part.
    if (bytes.length <= HEAD_BYTES || (bytes[0] === 80 && bytes[1] === 75)) return bytes;
    const end = bytes.lastIndexOf(10, HEAD_BYTES) + 1 || bytes.lastIndexOf(13, HEAD_BYTES) + 1;
    // A line end in UTF-16 may have a second byte.
    return end ? bytes.subarray(0, end % 2 && !bytes[end] ? end + 1 : end) : bytes;
  };

  // Gives null if the file was edited after it was chosen. Chromium then refuses to read it, and
  // Firefox would send the new content under the old length.
  const readUnchanged = (file) =>
    file.arrayBuffer().then(
      (buffer) => (buffer.byteLength === file.size ? new Uint8Array(buffer) : null),
      () => null,
    );

  // Reading a file takes time, so a submit is stopped before htmx sees it, and repeated with the
  // data ready.
  let ready = null;
  const readThenSubmit = async (event) => {
    const form = auditForm(event.target);
    if (!form || ready) return;
    event.preventDefault();
    event.stopPropagation();
    const { file, pasted } = form.elements;
    const slot = form.parentElement.querySelector(".block-notice");
    const refuse = (reason) => {
      eighty.notify(slot, reason);
      slot.scrollIntoView({ block: "nearest" });
    };
    const data = file.files[0] ?? new Blob([pasted.value]);
    if (data.size > file.dataset.limit) {
      for (const part of form.querySelectorAll(".audit-step")) part.remove();
      return refuse(file.dataset.refusal);
    }
    const bytes = await readUnchanged(data);
    if (!bytes) {
      file.value = ""; // Otherwise choosing the same file again would raise no event.
      return refuse(CHANGED);
    }
    // A reply may have removed the pressed button meanwhile.
    if (event.submitter && !form.contains(event.submitter)) return;
    ready = bytes;
    form.requestSubmit(event.submitter);
    ready = null;
  };
  eighty.on("submit", readThenSubmit, true);

  const latestAction = new WeakMap();
  eighty.on("eighty:sending", async ({ detail: action }) => {
    const { form, name, fields } = action;
    if (!auditForm(form)) return;
    const data = new Blob([name === "read" ? head(ready) : ready]);
    fields.delete("pasted");
    fields.set("file", data, "data");
    fields.set("kept", "1");

    // htmx sends with fetch, which does not report progress, so the bar shows no percentage.
    const status = form.querySelector(".upload");
    status.hidden = data.size < LARGE_BYTES;
    status.scrollIntoView({ block: "nearest" });
    latestAction.set(form, action);
    await action.finished;
    if (latestAction.get(form) === action) status.hidden = true;
  });

  eighty.on("input", ({ target }) => {
    const form = auditForm(target);
    if (!form) return;
    form.querySelector(".audit-result")?.classList.add("stale");
    if (target.name === "pasted") form.elements.file.value = "";
    if (target.name !== "file" || !target.files.length) return;
    form.requestSubmit(form.querySelector("[value=read]"));
  });
}
