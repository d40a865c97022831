// Plays a client to one of our plugins, for the tests and the benchmark.
//
// Usage: plugin.mjs PLUGIN. Standard input holds a list of [event, payload] pairs, in the form of the
// captured payloads. For each, it prints a line with all that the plugin did.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const steps = JSON.parse(readFileSync(0, "utf8"));
const plugin = (await import(pathToFileURL(process.argv[2]).href)).default;
let effects = [];
const record = (name) => (value) => void effects.push({ [name]: value });

async function asOpenCode() {
  const parents = new Map();
  const session = {
    get: async ({ path }) => ({ data: { parentID: parents.get(path.id) } }),
    prompt: record("prompt"),
    promptAsync: record("promptAsync"),
  };
  const client = { session, tui: { showToast: record("notice") } };
  const hooks = await plugin.server({ client, directory: process.cwd() });
  return async (name, payload) => {
    if (name === "event") {
      const info = payload?.properties?.info;
      parents.set(info?.id, info?.parentID);
      return hooks.event({ event: payload });
    }
    await hooks[name](payload?.input, payload?.output);
    return payload?.output;
  };
}

async function asOpenCode2() {
  const handlers = new Map();
  const hook = async (name, handler) => void handlers.set(name, handler);
  const session = {
    hook,
    get: async () => ({}),
    context: async () => [],
    synthetic: record("message"),
    interrupt: record("interrupt"),
  };
  await plugin.setup({
    location: { directory: process.cwd(), project: { id: "one" } },
    session,
    tool: { hook },
    shell: { hook },
    event: { subscribe: () => [] },
  });
  return async (name, payload) => {
    await handlers.get(name)(payload);
    return payload;
  };
}

function asPi() {
  const handlers = new Map();
  plugin({ on: handlers.set.bind(handlers), sendMessage: record("message") });
  return (name, payload) =>
    handlers.get(name)?.(payload?.event, {
      cwd: process.cwd(),
      hasUI: true,
      ui: { notify: record("notice") },
      sessionManager: {
        getSessionId: () => payload.ctx.sessionId,
        getEntries: () => [],
      },
    });
}

function asClient() {
  if (!plugin.server) return asPi();
  const isVersion2 = steps.some(([name]) =>
    ["execute.before", "context"].includes(name),
  );
  return isVersion2 ? asOpenCode2() : asOpenCode();
}

const fire = await asClient();
for (const [name, payload] of steps) {
  effects = [];
  const line = { effects };
  const started = performance.now();
  try {
    line.result = await fire(name, payload);
  } catch (error) {
    line.threw = error.message;
  }
  line.milliseconds = performance.now() - started;
  console.log(JSON.stringify(line));
}
