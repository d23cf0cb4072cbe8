// Put-in-order questions: the arrows move an item without asking the server.
{
  const enableArrows = (list) => {
    for (const item of list.children) {
      const [up, down] = item.querySelectorAll("[data-move]");
      up.disabled = !item.previousElementSibling;
      down.disabled = !item.nextElementSibling;
    }
  };

  eighty.on("click", (event) => {
    const button = event.target.closest(".ordering [data-move]");
    if (!button) return;
    event.preventDefault();
    const item = button.parentElement;
    if (button.dataset.move < 0) item.after(item.previousElementSibling);
    else item.before(item.nextElementSibling);
    const items = [...item.parentElement.children];
    enableArrows(item.parentElement);
    (button.disabled ? item.querySelector("[data-move]:enabled") : button).focus();
    eighty.announce(`Now ${items.indexOf(item) + 1} of ${items.length}`);
    item.querySelector("input").dispatchEvent(new Event("input", { bubbles: true }));
  });

  eighty.on("eighty:filled", ({ target, detail: values }) => {
    const list = target.querySelector(".ordering:has([data-move])");
    if (!list) return;
    const place = (item) => values.getAll("answer").indexOf(item.querySelector("input").value);
    list.append(...[...list.children].sort((one, other) => place(one) - place(other)));
    enableArrows(list);
  });
}
