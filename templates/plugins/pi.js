import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { ask, askNow, safely } from "./pipe.js";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} Context */

const customType = "ghost-setup";

/**
 * @param {Context} ctx
 * @param {string} hook
 * @param {object} fields
 */
async function call(ctx, hook, fields) {
  const origin = {
    session_id: ctx.sessionManager.getSessionId(),
    cwd: ctx.cwd,
  };
  // A tool's hooks are over sooner than it takes to wait for them in the background.
  const send = hook.endsWith("-tool") ? askNow : ask;
  const reply = await send(hook, { ...origin, ...fields });
  const { notice } = reply;
  if (notice) {
    await safely(() =>
      ctx.hasUI ? ctx.ui.notify(notice) : console.error(notice),
    );
  }
  return reply;
}

/** @param {{ toolName: string, toolCallId: string, input: unknown }} event */
function toolOf({ toolName, toolCallId, input }) {
  return { tool_name: toolName, tool_use_id: toolCallId, tool_input: input };
}

/**
 * A session's file can have any name, but its first line holds the id.
 * @param {string} file
 */
async function sessionIdIn(file) {
  const input = createReadStream(file);
  try {
    for await (const line of createInterface({ input })) {
      return JSON.parse(line).id;
    }
  } catch {
    // The runtime then takes the last session for the parent, and says so.
  } finally {
    input.destroy();
  }
}

/**
 * `--continue` and `--fork` give the same reason as a first start, so the session's messages tell them apart.
 * @param {Context} ctx
 * @param {string} reason
 */
async function kindOfStart(ctx, reason) {
  if (reason === "new") return { source: "clear" };
  const entries = ctx.sessionManager.getEntries();
  const lastMessage = entries.findLast((entry) => entry.type === "message");
  if (!lastMessage) return { source: "startup" };

  // A fork names its parent for ever, and is new while all its messages are older than itself.
  const header = ctx.sessionManager.getHeader();
  if (header?.parentSession && lastMessage.timestamp <= header.timestamp) {
    const forked_from = await sessionIdIn(header.parentSession);
    return { source: "fork", forked_from };
  }
  return { source: reason === "fork" ? "fork" : "resume" };
}

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
function listen(pi) {
  let lastReply = "";

  /**
   * @param {Context} ctx
   * @param {object} fields
   */
  async function start(ctx, fields) {
    const { context: content } = await call(ctx, "session-start", fields);
    if (content) pi.sendMessage({ customType, content, display: false });
  }

  pi.on("session_start", (event, ctx) =>
    safely(async () => start(ctx, await kindOfStart(ctx, event.reason))),
  );
  const compacted = { source: "compact" };
  pi.on("session_compact", (_, ctx) => safely(() => start(ctx, compacted)));
  // Another branch of the conversation may not hold the rules.
  pi.on("session_tree", (_, ctx) => safely(() => start(ctx, compacted)));

  pi.on("before_agent_start", (event, ctx) =>
    safely(async () => {
      // Another extension can start the agent too, with no prompt.
      if (!("prompt" in event)) return;
      const fields = { prompt: event.prompt };
      const { context: content } = await call(ctx, "prompt", fields);
      if (content) return { message: { customType, content, display: false } };
    }),
  );

  pi.on("tool_call", (event, ctx) =>
    safely(async () => {
      const { deny, context } = await call(ctx, "before-tool", toolOf(event));
      if (deny)
        return { block: true, reason: [deny, context].join("\n").trim() };
    }),
  );

  pi.on("tool_result", (event, ctx) =>
    safely(async () => {
      const { input, isError, structuredContent } = event;
      const content = event.content.filter((part) => part.type === "text");
      const tool_response = { input, isError, structuredContent, content };
      const fields = { ...toolOf(event), tool_response };
      const { context: text } = await call(ctx, "after-tool", fields);
      if (!text) return;
      const added = { type: /** @type {const} */ ("text"), text };
      return { content: [...event.content, added], structuredContent };
    }),
  );

  pi.on("turn_end", (event) =>
    safely(() => {
      const { message } = event;
      const parts = message.role === "assistant" ? message.content : [];
      const texts = parts.filter((part) => part.type === "text");
      lastReply = texts.map((part) => part.text).join("\n");
    }),
  );

  pi.on("agent_before_settle", (event, ctx) =>
    safely(async () => {
      if (event.outcome !== "completed") return;
      const fields = { last_assistant_message: lastReply };
      const { deny: content } = await call(ctx, "stop", fields);
      if (!content) return;
      const type = /** @type {const} */ ("custom_message");
      const entry = { type, customType, content, display: true };
      return { continue: true, entries: [...event.entries, entry] };
    }),
  );
}

/**
 * An error here would keep Pi from starting.
 * @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi
 */
export default function ghostSetup(pi) {
  void safely(() => listen(pi));
}
