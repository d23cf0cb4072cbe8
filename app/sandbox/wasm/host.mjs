// One Python in a Deno process with no permissions; every file comes in on standard input.
// Given no snapshot, it loads numpy and the runner and writes one out. Given one, it serves a job.
// Snapshots are an experimental part of Pyodide, so fetch.py pins Pyodide by its checksum.

import { exit, files, readBytes, startWatchdog, watching, writeBytes } from "./deno.mjs";
import { loadPyodide } from "pyodide/pyodide.mjs";
import createModule from "pyodide/pyodide.asm.mjs";

const SITE = "/site/";
const PAGE_BYTES = 65536;
const EPERM = 63;

const readText = () => {
  const length = new DataView(readBytes(4).buffer).getUint32(0);
  return new TextDecoder().decode(readBytes(length));
};
const writeText = (text) => writeBytes(new TextEncoder().encode(text));

// Pyodide's snapshots leave out shared libraries. Linked before Python starts and always in one
// order, they land at the same addresses, so the memory in a snapshot still fits them.
let linkedFunctions;
function linkLibraries(module) {
  for (const [path, bytes] of files) {
    if (!path.startsWith(SITE)) continue;
    module.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    module.FS.writeFile(path, bytes, { canOwn: true });
    if (path.endsWith(".so")) module.loadDynamicLibrary(path, { nodelete: true }, {});
  }
  if (snapshot) module.growMemory(snapshot.length);
  linkedFunctions = module.wasmTable.length;
}

// These two match the native back end: a huge array raises MemoryError, and no file can be opened.
function limitMemory(module, moreBytes) {
  const most = module.HEAP8.length + moreBytes;
  const { grow } = WebAssembly.Memory.prototype;
  WebAssembly.Memory.prototype.grow = function (pages) {
    if (this.buffer.byteLength + pages * PAGE_BYTES > most) throw new RangeError("Out of memory");
    return grow.call(this, pages);
  };
}

function removeFiles({ FS }) {
  FS.lookupPath = () => {
    throw new FS.ErrnoError(EPERM);
  };
}

for (const [path, length] of JSON.parse(readText())) files.set(path, readBytes(length));
const snapshot = files.get("/snapshot");
const python = await loadPyodide({
  indexURL: "/",
  lockFileContents: new TextDecoder().decode(files.get("/pyodide-lock.json")),
  createPyodideModule: (settings) =>
    createModule(Object.assign(settings, { onRuntimeInitialized: () => linkLibraries(settings) })),
  jsglobals: {},
  env: { PYTHONHASHSEED: "0" },
  stdout() {},
  stderr() {},
  _makeSnapshot: !snapshot,
  _loadSnapshot: snapshot,
});
files.clear();

if (!snapshot) {
  python.runPython(`
    import sys
    sys.path.append("${SITE}")
    sys.dont_write_bytecode = True
    from app.sandbox import guest
    guest.preload()
  `);
  // Importing ctypes takes one more slot, for a function that it discards at once.
  if (python._module.wasmTable.length > linkedFunctions + 1) {
    throw new Error("A function was linked too late to be restored from a snapshot.");
  }
  writeBytes(python.makeMemorySnapshot());
  exit(0);
}

const serve = python.runPython(`
  from app.sandbox.child import runner
  # WebAssembly is compiled as it is first called, which the job should not wait for.
  runner.warm_up(rounds=1)
  guest.reseed()
  lambda job, write: guest.serve(job.encode(), lambda line: write(line.decode()))
`);
removeFiles(python._module);
await watching;
writeText("ready\n");

limitMemory(python._module, Number(readText()));
const job = readText();
startWatchdog();
// Ending here keeps anything that the job has queued on the event loop from ever running.
try {
  serve(job, writeText);
} finally {
  exit(0);
}
