// Speaks docs/protocol.md for npyjs: dtypeproof check --command "node adapter.mjs"
import { readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { dump, parse } from "npyjs";
import { reshape } from "npyjs/reshape";

// For each of its types: our name, and the array that holds it.
const TYPES = {
  i1: ["int8", Int8Array],
  i2: ["int16", Int16Array],
  i4: ["int32", Int32Array],
  i8: ["int64", BigInt64Array],
  u1: ["uint8", Uint8Array],
  u2: ["uint16", Uint16Array],
  u4: ["uint32", Uint32Array],
  u8: ["uint64", BigUint64Array],
  f4: ["float32", Float32Array],
  f8: ["float64", Float64Array],
};
const ONLY_READ = { b1: ["bool", Uint8Array], f2: ["float16", Uint16Array] };

// A small Buffer shares its memory with others, so this copies it.
const memoryOf = (buffer) => new Uint8Array(buffer).buffer;

function load_tensor({ path }) {
  const loaded = parse(memoryOf(readFileSync(path)), { convertFloat16: false });
  const { shape, fortranOrder } = loaded;
  const [dtype, Items] = TYPES[loaded.dtype] ?? ONLY_READ[loaded.dtype];
  const items = fortranOrder ? reshape(loaded.data, shape, true).flat(Infinity) : loaded.data;
  return { result: { dtype, shape, data: Buffer.from(new Items(items).buffer).toString("hex") } };
}

function save_tensors({ path, tensors }) {
  const [{ dtype, shape, data }] = Object.values(tensors);
  const [, Items] = Object.values(TYPES).find(([name]) => name === dtype) ?? [];
  if (!Items) return { unsupported: `it saves no ${dtype}` };
  writeFileSync(path, Buffer.from(dump(new Items(memoryOf(Buffer.from(data, "hex"))), shape)));
  return { result: null };
}

function answer({ op, args }) {
  if (args.format !== "npy") return { unsupported: "it has only .npy" };
  try {
    return { load_tensor, save_tensors }[op](args);
  } catch (error) {
    return { refused: String(error) };
  }
}

const send = (message) => console.log(JSON.stringify(message));

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  if ("protocol" in request) {
    send({ protocol: 1, library: "npyjs", operations: { load_tensor: [], save_tensors: [] } });
  } else {
    for (const call of request.calls) send({ id: call.id, ...answer(call) });
  }
}
