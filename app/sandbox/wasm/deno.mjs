// Exports the few parts of Deno that host.mjs needs, and removes the rest from the global object.
// Python can reach JavaScript objects, and denying permissions is not enough, because storage,
// caches and workers need no permission.

const { stdin, stdout, exit } = Deno;
const jobBegun = new Int32Array(new SharedArrayBuffer(4));
const { store, notify } = Atomics;

// While Python runs, this thread cannot notice that the server has gone. A second one can.
const WATCHDOG = `
  onmessage = ({ data }) => {
    postMessage("watching");
    Atomics.wait(data, 0, 0);
    try { Deno.stdin.readSync(new Uint8Array(1)); } finally { Deno.kill(Deno.pid, "SIGKILL"); }
  };`;
const watchdog = new Worker(`data:text/javascript,${encodeURIComponent(WATCHDOG)}`, {
  type: "module",
});
watchdog.postMessage(jobBegun);
export const watching = new Promise((resolve) => (watchdog.onmessage = resolve));

export function startWatchdog() {
  store(jobBegun, 0, 1);
  notify(jobBegun, 0);
}

export function readBytes(length) {
  const bytes = new Uint8Array(length);
  for (let filled = 0; filled < length; ) {
    filled += stdin.readSync(bytes.subarray(filled)) ?? exit(0);
  }
  return bytes;
}

export function writeBytes(bytes) {
  for (let written = 0; written < bytes.length; ) {
    written += stdout.writeSync(bytes.subarray(written));
  }
}

export { exit };

// Without Atomics, Python's sleep spins, and so counts towards the time limit on every platform.
const KEPT = `
  globalThis undefined NaN Infinity Object Function Array Number Boolean String Symbol BigInt Date
  Promise RegExp Error AggregateError EvalError RangeError ReferenceError SyntaxError TypeError
  URIError JSON Math Reflect Proxy Map Set WeakMap WeakSet WeakRef FinalizationRegistry Iterator
  ArrayBuffer DataView Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array
  Uint32Array Float16Array Float32Array Float64Array BigInt64Array BigUint64Array WebAssembly
  parseInt parseFloat isNaN isFinite TextEncoder TextDecoder URL AbortController AbortSignal
  console crypto performance queueMicrotask
`.split(/\s+/);
for (const name of Object.getOwnPropertyNames(globalThis)) {
  if (!KEPT.includes(name)) Reflect.deleteProperty(globalThis, name);
}

// With `read` and `load` defined, Pyodide behaves as in a JavaScript shell and reads its files with
// `readbuffer`. With `WorkerGlobalScope` defined, Emscripten behaves as in a web worker.
export const files = new Map();
Object.assign(globalThis, {
  read() {},
  load() {},
  setTimeout() {},
  clearTimeout() {},
  readbuffer: (path) => files.get(path),
  WorkerGlobalScope: class {},
});
