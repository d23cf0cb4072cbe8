// temml.py calls `typeset`. QuickJS runs this file after static/vendor/temml/temml.min.js.
const settings = {
  throwOnError: true,
  maxExpand: 2000,
  maxSize: [40, 400], // The largest length, in em and in points.
  trust: (use) => use.command === "\\class" && use.class.startsWith("value-"),
};
let last = { preamble: null, macros: null };

function typeset(latex, displayMode, preamble) {
  if (preamble !== last.preamble) {
    last = { preamble, macros: temml.definePreamble(preamble, settings) };
  }
  const macros = { ...last.macros }; // A copy, so that one formula's \gdef cannot reach the next.
  return temml.renderToString(latex, { ...settings, displayMode, macros, wrap: "tex" });
}
