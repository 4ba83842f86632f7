// Speaks docs/protocol.md for @petamoriken/float16: dtypeproof check --command "node adapter.mjs"
import { createInterface } from "node:readline";
import { getFloat16, setFloat16 } from "@petamoriken/float16";

// The protocol's arrays are little-endian, which is what each `true` asks for.
const FLOATS = {
  float16: {
    size: 2,
    get: (view, at) => getFloat16(view, at, true),
    set: (view, at, value) => setFloat16(view, at, value, true),
  },
  float32: {
    size: 4,
    get: (view, at) => view.getFloat32(at, true),
    set: (view, at, value) => view.setFloat32(at, value, true),
  },
  float64: {
    size: 8,
    get: (view, at) => view.getFloat64(at, true),
    set: (view, at, value) => view.setFloat64(at, value, true),
  },
};

const viewOf = (buffer) => new DataView(buffer.buffer, buffer.byteOffset, buffer.length);

function cast({ source, target, codes }) {
  const [from, to] = [FLOATS[source], FLOATS[target]];
  if (!from || !to || (source !== "float16" && target !== "float16")) {
    return { unsupported: `no cast from ${source} to ${target}` };
  }
  const input = viewOf(Buffer.from(codes, "hex"));
  const count = input.byteLength / from.size;
  const result = Buffer.alloc(count * to.size);
  const output = viewOf(result);
  for (let i = 0; i < count; i++) to.set(output, i * to.size, from.get(input, i * from.size));
  return { result: result.toString("hex") };
}

const send = (message) => console.log(JSON.stringify(message));

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  if ("protocol" in request) {
    send({ protocol: 1, library: "@petamoriken/float16", operations: { cast: [] } });
  } else {
    for (const call of request.calls) send({ id: call.id, ...cast(call.args) });
  }
}
