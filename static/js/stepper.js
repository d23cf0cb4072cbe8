// Steps through reveals and stages. Every step is in the page already, so stepping needs no request.
{
  const chosen = new WeakMap();

  function show(stepper, at) {
    const steps = [...stepper.querySelectorAll("[data-step]")];
    const total = steps.length;
    at = Math.min(at, total);
    stepper.dataset.at = at;
    steps.forEach((step, index) => (step.hidden = at > 0 && index >= at));
    const stepping = at > 0 && at < total;
    const visible = { start: at === 0, next: stepping, all: stepping, again: at === total };
    for (const button of stepper.querySelectorAll("[data-go]")) button.hidden = !visible[button.dataset.go];
    const count = stepper.querySelector(".step-count");
    count.textContent = at ? `${count.dataset.noun} ${at} of ${total}` : "";
    const sources = steps[at - 1]?.dataset.from?.split(" ") ?? [];
    steps.forEach((step, index) => step.classList.toggle("feeds", stepping && sources.includes(`${index + 1}`)));
    return { step: steps[at - 1], count, stepping };
  }

  eighty.on("click", (event) => {
    const button = event.target.closest("[data-stepper] [data-go]");
    if (!button) return;
    event.preventDefault();
    const stepper = button.closest("[data-stepper]");
    const at = { next: +stepper.dataset.at + 1, all: Infinity }[button.dataset.go] ?? 1;
    const { step, count, stepping } = show(stepper, at);
    chosen.set(stepper, at);
    step.tabIndex = -1;
    (stepping ? stepper.querySelector("[data-go=next]") : step).focus({ preventScroll: true });
    if (button.dataset.go !== "all") count.scrollIntoView({ block: "nearest" });
    eighty.announce(`${count.textContent}. ${step.innerText}`);
    stepper.dispatchEvent(new Event("eighty:stepped", { bubbles: true }));
    if ("remember" in stepper.dataset) {
      // The posts go one after another, so that the last step taken is the one that is saved.
      const url = button.form.getAttribute("hx-post");
      const save = () => eighty.post(url, Object.entries({ step: stepper.dataset.at, quiet: 1 }));
      eighty.trackWrite(url, eighty.afterWrites(new URL(url, location).pathname).then(save));
    }
  });

  // A pipeline stays at its step when its inputs change. A new trace of the learner's code does not.
  eighty.on("eighty:shown", ({ target }) => {
    for (const stepper of target.querySelectorAll("[data-stepper]:not(.by-script)")) {
      if (chosen.has(stepper)) show(stepper, chosen.get(stepper));
    }
  });
}
