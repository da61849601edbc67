// Runs the module that `web/studio/engine` builds.

type Exports = { memory: WebAssembly.Memory; buffer(length: number): number; answer(): void };
type Message = { module: WebAssembly.Module } | { message: string; goOn: string };

/** In milliseconds. */
const TIME_BETWEEN_LOOKS = 200;

let engine: Exports;
/** The request may go on for as long as this address leads anywhere. See `channels.ts`. */
let leave = { address: "", lookedAt: 0, isWithdrawn: false };

function shouldStop(): boolean {
  if (leave.address && !leave.isWithdrawn && performance.now() > leave.lookedAt + TIME_BETWEEN_LOOKS) {
    const request = new XMLHttpRequest();
    try {
      request.open("GET", leave.address, false);
      request.send();
    } catch {
      leave.isWithdrawn = true;
    }
    leave.lookedAt = performance.now();
  }
  return leave.isWithdrawn;
}

function bytesAt(address: number, length: number): Uint8Array {
  // An address above 2 GB comes as a negative number.
  return new Uint8Array(engine.memory.buffer, address >>> 0, length);
}

onmessage = ({ data }: MessageEvent<Message>) => {
  if ("module" in data) {
    const report = (address: number, length: number): void =>
      postMessage(new TextDecoder().decode(bytesAt(address, length)));
    const worker = { now: () => performance.now(), should_stop: shouldStop, report };
    engine = new WebAssembly.Instance(data.module, { worker }).exports as Exports;
  } else {
    const bytes = new TextEncoder().encode(data.message);
    bytesAt(engine.buffer(bytes.length), bytes.length).set(bytes);
    leave = { address: data.goOn, lookedAt: 0, isWithdrawn: false };
    engine.answer();
  }
};

export {};
