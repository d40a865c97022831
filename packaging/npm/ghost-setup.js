#!/usr/bin/env node
// Starts the executable in this platform's package. Hooks never come through here, because
// `ghost-setup init` copies that executable to where they look for it.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

const PACKAGE = `@ghost-setup/${process.platform}-${process.arch}`;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

function findExecutable() {
  const name = `ghost-setup${process.platform === "win32" ? ".exe" : ""}`;
  try {
    return createRequire(import.meta.url).resolve(`${PACKAGE}/${name}`);
  } catch {
    return fail(
      `${PACKAGE}, which holds the executable for this system, is not installed. ` +
        "Install its tarball beside this package, and do not omit optional dependencies.",
    );
  }
}

const executable = findExecutable();
const child = spawn(executable, process.argv.slice(2), { stdio: "inherit" });
// This process must outlive the child, which ends its own commands and restores the terminal.
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"]))
  process.on(signal, () => child.kill(signal));
child.on("error", (error) =>
  fail(
    `${executable} does not run: ${error.message}. Install ${PACKAGE} again.`,
  ),
);
child.on("exit", (code, signal) =>
  process.exit(signal ? 128 + constants.signals[signal] : code),
);
