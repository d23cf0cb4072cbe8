// Whatever scrolls sideways must be reachable by keyboard.
{
  const markWideBoxes = () => {
    for (const box of document.querySelectorAll(".scroll")) {
      if (box.toggleAttribute("data-wide", box.scrollWidth > box.clientWidth)) box.tabIndex = 0;
    }
  };
  for (const type of ["eighty:shown", "eighty:stepped", "toggle"]) {
    eighty.on(type, () => requestAnimationFrame(markWideBoxes), true);
  }
  addEventListener("resize", markWideBoxes);
  document.fonts.addEventListener("loadingdone", markWideBoxes);
}
