// Runs the worker of Perfetto's web page, in the folder given. Requests come on stdin, replies go to stdout.
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const folder = process.argv[2];
const worker = vm.createContext({
  console: new console.Console(process.stderr),
  TextDecoder,
  performance,
  crypto,
  setTimeout,
  WorkerGlobalScope: {},
  location: { href: "" },
  // The worker asks only for its WebAssembly.
  XMLHttpRequest: class {
    open(_, name) {
      this.response = fs.readFileSync(path.join(folder, name));
    }
    send() {}
  },
  port: { postMessage: (reply) => process.stdout.write(reply) },
  requests: fs.readFileSync(0),
});
vm.runInContext("self = globalThis", worker);
vm.runInContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"), worker);
setTimeout(() => vm.runInContext("onmessage({data: port}); port.onmessage({data: new Uint8Array(requests)})", worker));
