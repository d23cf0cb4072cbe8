// The audit's data stays in its input, and is sent again for each step, with a progress bar.
{
  const HEAD_BYTES = 500000;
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

  // Null if the file was edited after it was chosen. Chromium then refuses to read it, and
  // Firefox would send the new content under the old length.
  const unchanged = (file) =>
    file.arrayBuffer().then(
      (buffer) => (buffer.byteLength === file.size ? new Uint8Array(buffer) : null),
      () => null,
    );

  // As fetch, which cannot report on an upload.
  const upload = (url, { body, headers }, status) =>
    new Promise((resolve, reject) => {
      const [bar, words] = status.children;
      const request = new XMLHttpRequest();
      request.open("POST", url);
      for (const header of Object.entries(headers)) request.setRequestHeader(...header);
      request.upload.onprogress = ({ loaded, total }) => {
        status.hidden = total < HEAD_BYTES * 2;
        bar.value = loaded / total;
        words.textContent = loaded < total ? `Sending: ${Math.floor(100 * bar.value)}%` : "Computing…";
        if (loaded === total) bar.removeAttribute("value");
      };
      request.onloadend = () => (status.hidden = true);
      request.onerror = reject;
      request.onload = () => {
        const type = { "Content-Type": request.getResponseHeader("Content-Type") };
        resolve(new Response(request.responseText, { status: request.status, headers: type }));
      };
      request.send(body);
    });

  eighty.on("htmx:config:request", (event) => {
    const { ctx } = event.detail;
    const form = auditForm(ctx.sourceElement);
    if (!form) return;
    const { file, pasted } = form.elements;
    const data = file.files[0] ?? new Blob([pasted.value]);
    if (data.size > file.dataset.limit) {
      event.preventDefault();
      for (const part of form.querySelectorAll(".audit-step")) part.remove();
      return eighty.notify(form.parentElement.querySelector(".block-notice"), file.dataset.refusal);
    }
    // Sending a large file may take any time.
    ctx.request.timeout = 0;
    ctx.fetch = async (url, request) => {
      const bytes = await unchanged(data);
      if (!bytes) {
        file.value = ""; // Otherwise choosing the same file again would raise no event.
        return new Response(CHANGED, { status: 400, headers: { "Content-Type": "text/plain" } });
      }
      const { body } = request;
      body.delete("pasted");
      body.set("file", new Blob([body.get("action") === "read" ? head(bytes) : bytes]), "data");
      body.set("kept", "1");
      return upload(url, request, form.querySelector(".upload"));
    };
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
