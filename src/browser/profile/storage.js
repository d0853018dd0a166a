// Reads and writes one origin's localStorage, sessionStorage and IndexedDB, in the shape of Playwright's storageState.
// It is sent with each call, and is in no document's bundle.

/** @typedef {{name: string, value: string}} Item */
/** @typedef {{keyPath?: string, keyPathArray?: string[]}} Keyed */
/** @typedef {Keyed & {name: string, unique: boolean, multiEntry: boolean}} Index */
/** @typedef {Keyed & {name: string, autoIncrement: boolean, indexes: Index[], records: Record<string, any>[]}} Store */
/** @typedef {{name: string, version: number, stores: Store[]}} Database */
/** @typedef {{localStorage?: Item[], sessionStorage?: Item[], indexedDB?: Database[], indexedDBLeftOut?: string[]}} Kept */
/** @typedef {{origin: string, local: boolean, session: boolean, databases: boolean}} Wanted */

// A database beyond these is an app's cache and no login, and copying it after each change would slow the page.
const MOST_RECORDS = 5000;
const MOST_CHARACTERS = 2_000_000;
const DEEPEST = 30;
// Compressed text holds halves of surrogate pairs, which UTF-8 cannot carry. It is kept as JSON after this mark.
const ESCAPED = "\u0000json:";
const HALF_PAIR = /\p{Surrogate}/u;
/** @type {Record<string, new (buffer: ArrayBuffer) => ArrayBufferView>} */
const ARRAYS = {
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
  bi64: BigInt64Array,
  bui64: BigUint64Array,
};
/** @type {Record<string, unknown>} */
const NAMED = { undefined: undefined, null: null, NaN: NaN, Infinity: Infinity, "-Infinity": -Infinity, "-0": -0 };

class Uncopyable extends Error {}

/**
 * @param {Wanted} wanted
 * @returns {Promise<Kept>}
 */
export async function read(wanted) {
  expectOrigin(wanted.origin);
  const [databases, leftOut] = /** @type {[Database[], string[]]} */ ([[], []]);
  const names = wanted.databases ? (await indexedDB.databases()).map((database) => database.name ?? "") : [];
  for (const name of names.sort()) {
    try {
      databases.push(await readDatabase(name));
    } catch (error) {
      if (!(error instanceof Uncopyable)) throw error;
      leftOut.push(name);
    }
  }
  return {
    localStorage: wanted.local ? itemsOf(localStorage) : [],
    sessionStorage: wanted.session ? itemsOf(sessionStorage) : [],
    indexedDB: databases,
    indexedDBLeftOut: leftOut,
  };
}

/**
 * Web storage is written before this returns. The origin must have no databases yet.
 * @param {Wanted & {storage: Kept}} wanted
 */
export async function write({ origin, local, session, databases, storage }) {
  expectOrigin(origin);
  if (local) setItems(localStorage, storage.localStorage ?? []);
  if (session) setItems(sessionStorage, storage.sessionStorage ?? []);
  if (databases) await Promise.all((storage.indexedDB ?? []).map(writeDatabase));
}

/** @param {string} origin */
function expectOrigin(origin) {
  if (location.origin !== origin) throw new Error("the page is not at that origin");
}

/** @param {Storage} area */
function itemsOf(area) {
  const plain = (/** @type {string} */ text) =>
    HALF_PAIR.test(text) || text.startsWith(ESCAPED) ? ESCAPED + JSON.stringify(text) : text;
  return namesOf(area).map((name) => ({ name: plain(name), value: plain(area.getItem(name) ?? "") }));
}

/** @param {Storage} area */
function namesOf(area) {
  return Array.from({ length: area.length }, (_, index) => area.key(index) ?? "");
}

/**
 * Touches only what differs, since open pages hear of each change and may take a removal for a logout.
 * @param {Storage} area
 * @param {Item[]} items
 */
function setItems(area, items) {
  const real = (/** @type {string} */ text) => (text.startsWith(ESCAPED) ? JSON.parse(text.slice(ESCAPED.length)) : text);
  const wanted = new Map(items.map(({ name, value }) => [real(name), real(value)]));
  for (const name of namesOf(area)) if (!wanted.has(name)) area.removeItem(name);
  for (const [name, value] of wanted) area.setItem(name, value);
}

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * @param {string} name
 * @returns {Promise<Database>}
 */
async function readDatabase(name) {
  const opening = indexedDB.open(name);
  // The page has deleted it meanwhile, and must not find an empty one in its place.
  opening.onupgradeneeded = () => opening.transaction?.abort();
  const database = await resultOf(opening);
  try {
    const names = [...database.objectStoreNames];
    const transaction = names.length > 0 ? database.transaction(names) : null;
    const sources = transaction ? names.map((store) => transaction.objectStore(store)) : [];
    const counts = await Promise.all(sources.map((store) => resultOf(store.count())));
    if (counts.reduce((sum, count) => sum + count, 0) > MOST_RECORDS) throw new Uncopyable();
    const room = { left: MOST_CHARACTERS };
    const stores = [];
    for (const store of sources) stores.push(await readStore(store, room));
    return { name, version: database.version, stores };
  } finally {
    database.close();
  }
}

/**
 * Reads a few records at a time, so that one of gigabytes is given up early.
 * @param {IDBObjectStore} store
 * @param {{left: number}} room
 * @returns {Promise<Store>}
 */
async function readStore(store, room) {
  const indexes = [...store.indexNames].map((name) => {
    const { keyPath, unique, multiEntry } = store.index(name);
    return { name, ...keyed(keyPath), multiEntry, unique };
  });
  const keys = await resultOf(store.getAllKeys());
  /** @type {Record<string, unknown>[]} */
  const records = [];
  while (records.length < keys.length) {
    const rest = IDBKeyRange.lowerBound(keys[records.length]);
    for (const value of await resultOf(store.getAll(rest, 4 + records.length))) {
      const key = store.keyPath === null ? field("key", keys[records.length], room) : {};
      records.push({ ...key, ...field("value", value, room) });
    }
  }
  return { name: store.name, autoIncrement: store.autoIncrement, ...keyed(store.keyPath), indexes, records };
}

/** @param {string | string[] | null} path */
function keyed(path) {
  return Array.isArray(path) ? { keyPathArray: path } : { keyPath: path ?? undefined };
}

/** @param {Database} kept */
async function writeDatabase({ name, version, stores }) {
  const opening = indexedDB.open(name, version);
  opening.onupgradeneeded = () => {
    for (const { name, autoIncrement, keyPath, keyPathArray, indexes, records } of stores) {
      const store = opening.result.createObjectStore(name, { autoIncrement, keyPath: keyPathArray ?? keyPath });
      for (const index of indexes ?? []) store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? "", index);
      for (const record of records ?? []) store.put(valueOf(record, "value"), valueOf(record, "key"));
    }
  };
  (await resultOf(opening)).close();
}

/**
 * `{[name]: value}` where JSON can say it, else `{[name + "Encoded"]: …}`.
 * @param {string} name
 * @param {unknown} value
 * @param {{left: number}} room
 */
function field(name, value, room) {
  const walk = { ids: new Map(), isJson: true, room };
  const encoded = encode(value, walk, 0);
  return walk.isJson ? { [name]: value } : { [name + "Encoded"]: encoded };
}

/**
 * @param {Record<string, any>} record
 * @param {string} name
 */
function valueOf(record, name) {
  return name in record ? record[name] : decode(record[name + "Encoded"], new Map());
}

/**
 * @param {any} value
 * @param {{ids: Map<unknown, number>, isJson: boolean, room: {left: number}}} walk
 * @param {number} depth
 * @returns {unknown}
 */
function encode(value, walk, depth) {
  const isText = typeof value === "string";
  const isBytes = ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
  walk.room.left -= 4 + (isText ? value.length : isBytes ? value.byteLength : 0);
  if (walk.room.left < 0 || depth > DEEPEST || (isText && HALF_PAIR.test(value))) throw new Uncopyable();
  if (value === null) return { v: "null" };
  if (isText || typeof value === "boolean" || (Number.isFinite(value) && !Object.is(value, -0))) return value;
  const inner = (/** @type {unknown} */ part) => encode(part, walk, depth + 1);
  const pairs = (/** @type {[unknown, unknown][]} */ entries) => entries.map(([k, v]) => ({ k: inner(k), v: inner(v) }));
  const known = walk.ids.get(value);
  const id = walk.ids.size + 1;
  if (typeof value === "object" && !known) {
    if (Array.isArray(value)) return walk.ids.set(value, id) && { a: Array.from(value, inner), id };
    if (Object.getPrototypeOf(value) === Object.prototype) {
      return walk.ids.set(value, id) && { o: pairs(Object.entries(value)), id };
    }
  }
  walk.isJson = false;
  if (known) return { ref: known };
  if (value instanceof Map) return walk.ids.set(value, id) && { m: pairs([...value]), id };
  if (value instanceof Set) return walk.ids.set(value, id) && { s: Array.from(value, inner), id };
  return encodeLeaf(value);
}

/** @param {any} value */
function encodeLeaf(value) {
  const base64 = (/** @type {Uint8Array} */ bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const named = Object.keys(NAMED).find((name) => Object.is(NAMED[name], value));
  const kind = Object.keys(ARRAYS).find((name) => value instanceof ARRAYS[name]);
  if (named) return { v: named };
  if (kind) return { ta: { b: base64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)), k: kind } };
  if (value instanceof ArrayBuffer) return { ab: { b: base64(new Uint8Array(value)) } };
  if (typeof value === "bigint") return { bi: String(value) };
  if (value instanceof Date) return { d: value.toJSON() ?? "invalid" };
  if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
  if (value instanceof Error) return { e: { n: value.name, m: value.message, s: value.stack ?? "" } };
  // A CryptoKey, a Blob, a file's handle.
  throw new Uncopyable();
}

/**
 * @param {any} from
 * @param {Map<number, unknown>} made
 * @returns {any}
 */
function decode(from, made) {
  if (typeof from !== "object" || from === null) return from;
  const inner = (/** @type {unknown} */ part) => decode(part, made);
  const buffer = (/** @type {string} */ text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer;
  if ("ref" in from) return made.get(from.ref);
  if ("v" in from) return NAMED[from.v];
  if ("d" in from) return new Date(from.d);
  if ("bi" in from) return BigInt(from.bi);
  if ("r" in from) return new RegExp(from.r.p, from.r.f);
  if ("e" in from) return Object.assign(new Error(from.e.m), { name: from.e.n, stack: from.e.s });
  if ("ta" in from) return new ARRAYS[from.ta.k](buffer(from.ta.b));
  if ("ab" in from) return buffer(from.ab.b);
  /** @type {any} */
  const whole = from.a ? [] : from.m ? new Map() : from.s ? new Set() : Object.create(null);
  made.set(from.id, whole);
  for (const item of from.a ?? []) whole.push(inner(item));
  for (const item of from.s ?? []) whole.add(inner(item));
  for (const { k, v } of from.m ?? []) whole.set(inner(k), inner(v));
  for (const { k, v } of from.o ?? []) whole[k] = inner(v);
  return whole;
}
