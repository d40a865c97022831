// Sends events through Cursor's own hook loader and runner, which its SDK holds but does not export.
//
// Usage: cursor.mjs SDK_FOLDER. Standard input holds a list of [event, fields] pairs. It prints a line
// with the files that the loader refused, and then a line with the runner's result for each event.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

// Node would print the whole line of the bundle, which is megabytes long.
process.on("uncaughtException", (error) => {
  console.error(error.stack);
  process.exit(1);
});

const folder = join(process.argv[2], "dist", "cjs");
const require = createRequire(join(folder, "index.js"));
const compile = require.extensions[".js"];

// The bundle is changed in memory only: its module table and its hooks runtime become reachable.
require.extensions[".js"] = (module, file) => {
  if (!file.startsWith(folder)) return compile(module, file);
  const text = readFileSync(file, "utf8");
  const name = /createHooksRuntime:\w+=>(\w+)\(/.exec(text)?.[1];
  const opened = text
    .replace("createLocalExecutor:()=>", `hooks:()=>${name},$&`)
    .replace(/module\.exports=a\}\)\(\);\s*$/, "module.exports=i})();");
  module._compile(opened, file);
};
const modules = require("./index.js");
await Promise.all([596, 931].map((chunk) => modules.e(chunk)));
const { hooks } = modules("./src/agent/local-executor.ts");

const projectRoot = process.cwd();
const runtime = await hooks({ projectRoot, workspaceRoots: [projectRoot] });
console.log(JSON.stringify(runtime.hooksConfig.errors));
const { hookExecutor } = runtime.createSessionRuntime();
for (const [event, fields] of JSON.parse(readFileSync(0, "utf8"))) {
  const request = { conversation_id: "c1", generation_id: "g1", ...fields };
  const result = await hookExecutor.executeHookForStep(event, request);
  console.log(JSON.stringify(result ?? {}));
}
