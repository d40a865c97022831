// ghost-setup writes and updates this file, so do not edit it. It passes the client's events to
// `ghost-runtime hook`, which makes every decision.

import { execFile, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** @typedef {{ deny?: string, context?: string, notice?: string }} Reply */
/** @typedef {{ cwd: string, launched_in?: string, [field: string]: unknown }} Payload */

/** @type {string} */
export const AGENT = "{{agent}}";
const OPTIONS = "{{options}}".split(" ");
// The client would wait forever for a hook that hangs.
const DEADLINE_SECONDS = Number("{{deadline}}");

/** @type {Set<unknown>} */
const toldSessions = new Set();

/**
 * @param {string} hook
 * @param {Payload} payload
 */
function launch(hook, { cwd, launched_in = cwd }) {
  const name = `ghost-runtime${process.platform === "win32" ? ".exe" : ""}`;
  return /** @type {const} */ ([
    join(homedir(), ".local", "bin", name),
    ["hook", AGENT, hook, ...OPTIONS],
    {
      // A session's state is where it began, unless that worktree has been removed.
      cwd: existsSync(launched_in) ? launched_in : cwd,
      encoding: "utf8",
      killSignal: "SIGKILL",
      timeout: DEADLINE_SECONDS * 1000,
      windowsHide: true,
    },
  ]);
}

/** The next step for a user who has no runtime. This file is two folders below the project's root. */
function howToInstall() {
  const init = "run `ghost-setup init`";
  try {
    const record = new URL("../../.agent/install.json", import.meta.url);
    const command = JSON.parse(readFileSync(record, "utf8")).get_with;
    const line = command.replace(/\p{Cc}/gu, " ");
    return `The user should get ghost-setup with \`${line}\`, and ${init}.`;
  } catch {
    return `The user should install ghost-setup, and ${init}.`;
  }
}

/**
 * A failure blocks nothing, and is reported once in each session. A user's own copy of this file
 * runs in every folder, where most have no gate to lose, so it reports none.
 * @param {Payload} payload
 * @param {unknown} error
 * @returns {Reply}
 */
function failure({ session_id }, error) {
  if (toldSessions.has(session_id) || OPTIONS.includes("--subfolders"))
    return {};
  toldSessions.add(session_id);
  const cause = String(error).split("\n")[0];
  const nextStep = cause.includes("ENOENT")
    ? howToInstall()
    : "Run `ghost-setup doctor`.";
  const notice = `ghost-setup: the runtime did not answer, so the gate is off (${cause}). ${nextStep}`;
  return { notice, context: notice };
}

/**
 * @param {string} output
 * @returns {Reply}
 */
function parse(output) {
  return { ...(output.trim() && JSON.parse(output)) };
}

/**
 * Asks the runtime, and lets the client go on with other work meanwhile. It never throws.
 * @param {string} hook
 * @param {Payload} payload
 * @returns {Promise<Reply>}
 */
export function ask(hook, payload) {
  return new Promise((resolve, reject) => {
    const input = JSON.stringify(payload);
    const child = execFile(...launch(hook, payload), (error, output) =>
      error ? reject(error) : resolve(output),
    );
    // The runtime may rightly end before it has read everything.
    child.stdin?.on("error", () => {}).end(input);
  })
    .then(parse)
    .catch((error) => failure(payload, error));
}

/**
 * Asks the runtime, and holds up the client until it has answered. It never throws.
 * @param {string} hook
 * @param {Payload} payload
 * @returns {Reply}
 */
export function askNow(hook, payload) {
  try {
    const [program, words, options] = launch(hook, payload);
    const input = JSON.stringify(payload);
    const ran = spawnSync(program, words, { ...options, input });
    return ran.status === 0
      ? parse(ran.stdout)
      : failure(
          payload,
          ran.error ?? `it ended with ${ran.status ?? ran.signal}`,
        );
  } catch (error) {
    return failure(payload, error);
  }
}

/**
 * An error in a handler would deny the tool, or fail the prompt.
 * @template T
 * @param {() => T | Promise<T>} work
 * @returns {Promise<T | undefined>}
 */
export async function safely(work) {
  try {
    return await work();
  } catch {
    return undefined;
  }
}
