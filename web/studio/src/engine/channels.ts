// The two places where an engine can run.

import { type Channel, type Connect, EngineLost } from "./client.ts";

/** In the program that served the page. */
export const inProgram: Connect = (onMessage, onEnd) =>
  new Promise<Channel>((resolve, reject) => {
    const socket = new WebSocket(new URL("engine", location.href.replace(/^http/, "ws")));
    socket.onmessage = (event) => onMessage(event.data);
    socket.onclose = () => reject(new EngineLost("The zlisp program is not running."));
    socket.onopen = () => {
      socket.onclose = () => onEnd("The zlisp program broke off.");
      resolve({
        send: (message) => socket.send(message),
        stop: () => socket.send("stop"),
        close: () => socket.close(),
      });
    };
  });

let compiled: Promise<WebAssembly.Module> | null = null;

/** Not every host says what a .wasm file is, as `compileStreaming` would need. */
async function compile(): Promise<WebAssembly.Module> {
  try {
    return await WebAssembly.compile(await (await fetch("engine.wasm")).arrayBuffer());
  } catch (error) {
    compiled = null;
    throw new EngineLost(`The compiler could not be loaded. ${error}`);
  }
}

export const inWorker: Connect = async (onMessage, onEnd) => {
  const module = await (compiled ??= compile());
  const worker = new Worker("worker.js");
  worker.onmessage = (event) => onMessage(event.data);
  worker.onerror = (event) => {
    event.preventDefault();
    // The compiler's limits suit a stack of a megabyte, and a browser may give a worker less.
    const isTooDeep = /call stack|recursion/.test(event.message);
    const cause = isTooDeep ? "in a macro or a form that nests too deeply" : "for want of memory";
    onEnd(`The compiler stopped, perhaps ${cause}. ${event.message ?? ""}`);
  };
  worker.postMessage({ module });
  // A busy worker gets no messages, and memory can be shared only if the host sends special headers. But the
  // worker can see whether this address still leads anywhere.
  let goOn = "";
  const stop = (): void => URL.revokeObjectURL(goOn);
  return {
    send(message, canStop) {
      stop();
      goOn = canStop ? URL.createObjectURL(new Blob()) : "";
      worker.postMessage({ message, goOn });
    },
    stop,
    close: () => worker.terminate(),
  };
};
