// A figure's table of numbers stays open while its controls move.
{
  const wasOpen = new WeakSet();
  eighty.on("eighty:replying", ({ detail: { block } }) => {
    if (block.querySelector(".figure-numbers[open]")) wasOpen.add(block);
  });
  eighty.on("eighty:shown", ({ target }) => {
    if (wasOpen.delete(target)) target.querySelector(".figure-numbers")?.setAttribute("open", "");
  });
}
