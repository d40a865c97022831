const FILE = import.meta.url.split("?")[0];

/**
 * A client can find two copies of this file, as Kilo does in a worktree. Only the first may act, or
 * each event would count twice.
 * @param {string} directory
 */
export function isFirstCopy(directory) {
  return sharedByCopies(directory, FILE) === FILE;
}

/**
 * The value that the first copy in this process gave under `name`.
 * @template T
 * @param {string} name
 * @param {T} value
 * @returns {T}
 */
export function sharedByCopies(name, value) {
  const key = Symbol.for(`ghost-setup ${name}`);
  if (!Reflect.has(globalThis, key)) Reflect.set(globalThis, key, value);
  return Reflect.get(globalThis, key);
}
