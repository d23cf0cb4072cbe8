// Keyboard shortcuts. They do not apply while the focus is in a control that uses the key itself.
{
  const OWNS_KEYS = "input, textarea, select, [contenteditable], .cm-editor, [data-items], [role=slider], [role=menu]";
  const SETTING = "eighty-letters";

  const scrollsSideways = (element) =>
    element &&
    element !== document.body &&
    ((element.scrollWidth > element.clientWidth && /auto|scroll/.test(getComputedStyle(element).overflowX)) ||
      scrollsSideways(element.parentElement));

  const press = (...names) => {
    const selector = names.map((name) => `[data-go=${name}]:not([hidden])`).join();
    const near = document.activeElement.closest("[data-block]");
    (near?.querySelector(selector) ?? document.querySelector(selector))?.click();
  };

  const LETTERS = {
    s: () => press("next", "start"),
    a: () => press("all"),
    "?": () => document.getElementById("_keys").togglePopover(),
  };

  eighty.on("keydown", (event) => {
    const letters = document.getElementById("_letters");
    if (!letters || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.target.closest(OWNS_KEYS)) return;
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !event.shiftKey && !document.querySelector(":popover-open") && !scrollsSideways(event.target)) {
      event.preventDefault();
      eighty.emit("eighty:turn", by);
    } else if (letters.checked) {
      LETTERS[event.key?.toLowerCase()]?.();
    }
  });

  // Speech input types letters by accident, so single-key shortcuts can be turned off.
  eighty.on("DOMContentLoaded", () => {
    const letters = document.getElementById("_letters");
    if (!letters) return;
    try {
      letters.checked = localStorage.getItem(SETTING) !== "off";
      letters.onchange = () => localStorage.setItem(SETTING, letters.checked ? "on" : "off");
    } catch {
      // With storage blocked, the choice lasts as long as the page.
    }
  });
}
