const FILE = import.meta.url.split("?")[0];

/**
 * A client can find two copies of this file, as Kilo does in a worktree. Only the first may act, or
 * each event would count twice.
 * @param {string} directory
 */
export function isFirstCopy(directory) {
  const key = Symbol.for(`ghost-setup ${directory}`);
  if (!Reflect.has(globalThis, key)) Reflect.set(globalThis, key, FILE);
  return Reflect.get(globalThis, key) === FILE;
}
