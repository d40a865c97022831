// Draws the README's picture from a run of the product: `node docs/picture.mjs [--check] GHOST_SETUP`.
// The agent's part is played here, through the hook commands that `init` stored for Claude Code.
// Every reply in the picture is the product's own. With --check, it fails if the picture is out of date.

import { execFileSync } from "node:child_process";
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const PICTURE = new URL("picture.svg", import.meta.url);
const COLUMNS = 104;
const [CHARACTER_WIDTH, LINE_HEIGHT, MARGIN] = [7.83, 18, 18];
/** The colour for each of a terminal's codes. @type {Record<string, string>} */
const COLOURS = {
  0: "#d8dee9",
  2: "#8b949e",
  31: "#ff7b72",
  32: "#56d364",
  33: "#e3b341",
  36: "#79c0ff",
};
const ESCAPE = "\u001b[";

const FILES = {
  "package.json": '{"scripts": {"test": "node --test"}}\n',
  "cart.js": "exports.total = (prices) => prices.reduce((a, b) => a + b, 0);\n",
  "cart.test.js": `const { test } = require("node:test");
const { equal } = require("node:assert");
const { total } = require("./cart.js");
test("adds the prices", () => equal(total([1, 2]), 3));
test("an empty cart costs 0", () => equal(total([]), 0));\n`,
  "tax.js": "exports.rate = 0.2;\n",
  "AGENTS.md": "Prices are in cents.\n",
};

/** @param {number} code @param {string} text */
const coloured = (code, text) => `${ESCAPE}${code}m${text}${ESCAPE}0m`;

/** @param {string} setup @param {string} home @returns {string[]} The lines to draw, with a terminal's colours. */
function play(setup, home) {
  const cwd = join(home, "shop");
  const env = {
    HOME: home,
    PATH: process.env.PATH,
    SETUP: setup,
    CLAUDE_PROJECT_DIR: cwd,
  };
  /** @param {string} script */
  const run = (script, input = "") =>
    execFileSync("sh", ["-ec", script], {
      cwd,
      env,
      input,
      encoding: "utf8",
      stdio: "pipe",
    });
  mkdirSync(cwd);
  for (const [name, text] of Object.entries(FILES))
    writeFileSync(join(cwd, name), text);
  const setUp = run(`git init -q; "$SETUP" init --yes --platform claude`);
  run(`git add -A
    git -c user.name=Demo -c user.email=demo@example.invalid commit -qm Start
    echo 'exports.reducedRate = 0.05;' >> tax.js`);

  const { hooks } = JSON.parse(
    readFileSync(join(cwd, ".claude/settings.json"), "utf8"),
  );
  /** @param {string} event @param {object} fields */
  const hook = (event, fields) => {
    const payload = JSON.stringify({
      session_id: "7f3a",
      cwd,
      hook_event_name: event,
      ...fields,
    });
    return JSON.parse(run(hooks[event][0].hooks[0].command, payload) || "{}");
  };
  /** @param {string} command */
  const call = (command) => ({ tool_name: "Bash", tool_input: { command } });
  /** @param {string} command */
  const work = (command) => {
    hook("PreToolUse", call(command));
    hook("PostToolUse", {
      ...call(command),
      tool_response: { stdout: run(command) },
    });
  };
  /** @param {string} code */
  const edit = (code) =>
    work(`echo 'exports.total = (prices) => ${code};' > cart.js`);
  /** @param {string} reply */
  const stop = (reply) => hook("Stop", { last_assistant_message: reply });
  /** @param {string} action */
  const agent = (action) => `${coloured(36, "agent")}  ${action}`;
  /** @param {number} code @param {string} text */
  const answer = (code, text) =>
    wrapped(text).map((line, at) => `       ${coloured(at ? 2 : code, line)}`);

  /** @param {string} action */
  const user = (action) => `${coloured(36, "you")}    ${action}`;

  hook("SessionStart", { source: "startup" });
  hook("UserPromptSubmit", { prompt: "Round the cart's total." });
  edit("Math.round(prices[0])");
  const reset = "git reset --hard";
  const question = hook("PreToolUse", call(reset)).hookSpecificOutput
    .permissionDecisionReason;

  edit("Math.round(prices.reduce((a, b) => a + b))");
  work(`sed -i.old 's/^test("an empty/test.skip("an empty/' cart.test.js
    rm cart.test.js.old`);
  const claim = "Done. All tests pass.";
  const refusal = stop(claim).reason;

  edit("Math.round(prices.reduce((a, b) => a + b, 0))");
  work("git checkout cart.test.js");
  const pass = stop("Done.").systemMessage;
  const adopted = setUp.split("\n\n").find((part) => part.includes("proof "));
  return [
    user("ghost-setup init --yes"),
    ...(adopted ?? "").split("\n").map((line) => `       ${coloured(2, line)}`),
    "",
    agent(reset),
    ...answer(33, question),
    "",
    agent(`skips a failing test, and says “${claim}”`),
    ...answer(31, refusal),
    "",
    agent("fixes the code, puts the test back, and stops"),
    ...answer(32, pass),
  ];
}

/** @param {string} text */
function wrapped(text) {
  const fitting = new RegExp(`.{1,${COLUMNS - 7}}(?: |$)`, "g");
  return text.split("\n").flatMap((line) => line.match(fitting) ?? []);
}

/** @param {string} line */
function spans(line) {
  let [colour, weight] = [COLOURS[0], ""];
  return `0m${line}`.split(ESCAPE).map((part) => {
    const [, code, text] = /^(\d+)m(.*)/.exec(part) ?? [];
    if (code === "0" || code === "1")
      weight = code === "1" ? ' font-weight="bold"' : "";
    colour = COLOURS[code] ?? colour;
    const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    return text && `<tspan fill="${colour}"${weight}>${escaped}</tspan>`;
  });
}

/** @param {string[]} lines */
function draw(lines) {
  const width = Math.ceil(2 * MARGIN + COLUMNS * CHARACTER_WIDTH);
  const height = 2 * MARGIN + lines.length * LINE_HEIGHT;
  const rows = lines.map(
    (line, at) =>
      line &&
      `<text xml:space="preserve" x="${MARGIN}" y="${MARGIN + 13 + at * LINE_HEIGHT}">${spans(line).join("")}</text>\n`,
  );
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="13">
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
${rows.join("")}</svg>\n`;
}

const home = mkdtempSync(join(tmpdir(), "picture-"));
try {
  const picture = draw(play(resolve(process.argv.at(-1) ?? ""), home));
  /** @param {string} text */
  const timeless = (text) => text.replaceAll(/\d+\.\d\ss/g, "");
  if (!process.argv.includes("--check")) writeFileSync(PICTURE, picture);
  else if (timeless(picture) !== timeless(readFileSync(PICTURE, "utf8")))
    throw new Error(
      "docs/picture.svg is out of date. Run this script without --check.",
    );
} finally {
  rmSync(home, { recursive: true });
}
