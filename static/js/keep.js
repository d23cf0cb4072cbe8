// The server stores nothing for some blocks, such as figures. When the learner comes back to such a
// block, it is put back as they left it, for as long as the page is open.
{
  const kept = new Map();
  const keep = ({ target }) => {
    const block = target.closest("[data-block]");
    if (block && !block.querySelector("[data-draft], [data-remember]")) kept.set(block.id, block);
  };
  for (const type of ["input", "submit"]) eighty.on(type, keep, true);

  eighty.on("eighty:shown", ({ target }) => {
    for (const fresh of target.querySelectorAll("[data-block]")) {
      const block = kept.get(fresh.id);
      if (!block || block === fresh) continue;
      fresh.replaceWith(block);
      htmx.process(block, true);
    }
  });
}
