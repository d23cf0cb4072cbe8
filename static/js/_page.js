// Without JavaScript every control belongs to the page's one form (see page_form.py). With it, each
// block sends its own. This runs before any other script looks at a form.
for (const marker of document.querySelectorAll("[data-for] [name=_block]")) marker.remove();
for (const control of document.querySelectorAll("[data-for] [form]")) {
  for (const attribute of ["form", "formaction", "formenctype"]) control.removeAttribute(attribute);
  if (control.name) control.name = control.name.split("@")[0];
}
