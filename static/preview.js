// Reloads an author's page when a lesson is saved. The browser keeps the scroll position.
{
  const panel = document.querySelector(".preview");
  const status = panel.querySelector("[role=status]");
  const form = panel.querySelector("form");
  const WORDS = {
    following: "This page follows your saves. Its records are thrown away.",
    stopped: "It has stopped, so this page no longer follows your saves. Run eighty preview again.",
    replaced: "It was restarted, so this page no longer follows your saves. Open the new address that it printed.",
  };

  const currentState = async () => {
    const reply = await eighty.request("/_preview/version", { timeout: 10_000 });
    if (reply.error) return reply.status === 403 ? "replaced" : "stopped";
    return reply.text === panel.dataset.version ? "following" : "changed";
  };

  const poll = async () => {
    const state = await currentState();
    if (state === "changed") return location.reload();
    if (state !== panel.dataset.state) {
      panel.dataset.state = state;
      status.textContent = WORDS[state];
      form.querySelector("button").hidden = state !== "following";
    }
    setTimeout(poll, state === "following" ? 120 : 1000);
  };
  poll();
  // The section may have changed since this page was loaded.
  form.onsubmit = () => void (form.elements.back.value = location.pathname);
}
