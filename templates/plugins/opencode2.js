import { ask, askNow, safely } from "./pipe.js";
import { isFirstCopy } from "./first-copy.js";

/** @typedef {import("@opencode/plugin").Plugin.Context} Host */
/** @typedef {import("./pipe.js").Reply} Reply */
/** @typedef {{ tool: string, sessionID: string, id: string, input: unknown }} Call */

/**
 * @typedef {object} Session
 * @property {{ session_id: string, agent_id?: string, cwd: string, client_major: 2 }} origin
 * @property {string[]} waiting Context for the model that no stored message has carried yet.
 * @property {string[]} notices Lines for the user.
 * @property {Set<string>} scripts The ids of the running `execute` calls, which their inner calls share.
 * @property {boolean} [isCompacting]
 */

/** @param {Host} host */
export async function setup(host) {
  // OpenCode 1 calls this too, with a host that has no tool hooks.
  if (!host.tool?.hook || !isFirstCopy(host.location.directory)) return;
  /** @type {Map<string, Promise<Session>>} */
  const sessions = new Map();
  /** @type {Map<string, { command: unknown, session_id: string }>} */
  const shellCalls = new Map();

  /**
   * @param {Session} session
   * @param {Reply} reply
   */
  function take(session, { deny, context, notice }) {
    if (context) session.waiting.push(context);
    if (notice) session.notices.push(notice);
    return deny;
  }

  /**
   * There is no start hook, so a session starts with whatever comes first.
   * @param {string} id
   */
  function sessionOf(id) {
    const session = sessions.get(id) ?? start(id);
    sessions.set(id, session);
    return session;
  }

  /**
   * @param {string} sessionID
   * @returns {Promise<Session>}
   */
  async function start(sessionID) {
    const found = await safely(() => host.session.get({ sessionID }));
    const cwd = host.location.directory;
    /** @type {Session} */
    const session = {
      origin: { session_id: sessionID, cwd, client_major: 2 },
      waiting: [],
      notices: [],
      scripts: new Set(),
    };
    if (found?.parentID) {
      const { origin } = await sessionOf(found.parentID);
      return { ...session, origin: { ...origin, agent_id: sessionID } };
    }

    const history = await safely(() => host.session.context({ sessionID }));
    const isNew = history?.every(({ type }) => type !== "user") ?? false;
    const forked_from = found?.fork?.sessionID;
    const source = forked_from ? "fork" : isNew ? "startup" : "resume";
    const payload = { ...session.origin, source, forked_from };
    take(session, await ask("session-start", payload));
    return session;
  }

  /** @param {string} sessionID */
  async function lastReply(sessionID) {
    const history = await safely(() => host.session.context({ sessionID }));
    const reply = history?.findLast((message) => message.type === "assistant");
    const texts = reply?.content.filter((part) => part.type === "text");
    return texts?.map((part) => part.text).join("\n");
  }

  /**
   * @param {string} hook
   * @param {Call} call
   * @param {object} [outcome]
   */
  async function askAboutTool(hook, call, outcome) {
    const session = await sessionOf(call.sessionID);
    const isInScript = call.tool !== "execute" && session.scripts.has(call.id);
    const tool = {
      tool_name: call.tool,
      tool_use_id: isInScript ? `${call.id} ${call.tool}` : call.id,
      tool_input: call.input,
    };
    const payload = { ...session.origin, ...tool, ...outcome };
    return { session, isInScript, deny: take(session, askNow(hook, payload)) };
  }

  /**
   * @param {Call} call
   * @returns {Promise<string | undefined>} The reason to refuse the call.
   */
  async function admit(call) {
    const asked = await askAboutTool("before-tool", call);
    const { session, isInScript, deny } = asked;
    // A script can catch a refusal, so the result of the script repeats it.
    if (deny && isInScript) session.waiting.push(deny);
    if (deny) {
      const more = isInScript ? [] : session.waiting.splice(0);
      return [deny, ...more].join("\n");
    }

    if (call.tool === "execute") session.scripts.add(call.id);
    if (call.tool === "shell") {
      const { command } = Object(call.input);
      shellCalls.set(call.id, { command, ...session.origin });
    }
  }

  /**
   * A plugin's only way to the screen is the description of a message. While the session works, a
   * message would cost a request to the model.
   * @param {string} sessionID
   */
  async function showNotices(sessionID) {
    const session = await sessions.get(sessionID);
    const description = session?.notices.splice(0).join("\n");
    if (!description) return;
    const message = { sessionID, text: description, description };
    await host.session.synthetic({ ...message, resume: false });
  }

  await host.session.hook("prompt", ({ sessionID, messageID, prompt }) =>
    safely(async () => {
      const session = await sessionOf(sessionID);
      const fields = { prompt: prompt.text, prompt_id: messageID };
      take(session, await ask("prompt", { ...session.origin, ...fields }));
      const text = session.waiting.splice(0).join("\n");
      if (text)
        await host.session.synthetic({ sessionID, text, resume: false });
    }),
  );

  await host.tool.hook("execute.before", async (call) => {
    const reason = await safely(() => admit(call));
    if (reason) throw new Error(reason);
  });

  // A new shell does not name its session, so it is known by its command.
  await host.shell.hook("create.before", (shell) =>
    safely(() => {
      const calls = [...shellCalls.values()];
      const call = calls.findLast(({ command }) => command === shell.command);
      if (call) shell.env.GHOST_OPENCODE_SESSION = call.session_id;
    }),
  );

  await host.tool.hook("execute.after", (call) =>
    safely(async () => {
      shellCalls.delete(call.id);
      if (call.tool === "execute") {
        (await sessionOf(call.sessionID)).scripts.delete(call.id);
      }
      if (call.status === "error") {
        await askAboutTool("after-tool", call, { error: call.error.message });
        return;
      }

      const { content = [], metadata } = call.result;
      const parts =
        typeof content === "string" ? [textPart(content)] : [...content];
      const texts = parts.filter((part) => part.type === "text");
      const output = texts.map((part) => part.text).join("\n");
      const outcome = { tool_response: { output, metadata } };
      const asked = await askAboutTool("after-tool", call, outcome);
      if (asked.isInScript || asked.session.waiting.length === 0) return;
      const added = textPart(
        `\n${asked.session.waiting.splice(0).join("\n\n")}`,
      );
      call.result = { ...call.result, content: [...parts, added] };
    }),
  );

  await host.session.hook("compaction", ({ sessionID }) =>
    safely(async () => {
      (await sessionOf(sessionID)).isCompacting = true;
    }),
  );

  // This runs before each request to the model. The event for a finished compaction comes later.
  await host.session.hook("context", ({ sessionID, system }) =>
    safely(async () => {
      const session = await sessionOf(sessionID);
      if (session.isCompacting) {
        Object.assign(session, { isCompacting: false, waiting: [] });
        const payload = { ...session.origin, source: "compact" };
        take(session, await ask("session-start", payload));
      }
      // This is not stored, so it only bridges the time until a prompt or a tool carries the text.
      system.push(...session.waiting.map(textPart));
    }),
  );

  await host.session.hook("experimental.idle", ({ sessionID, background }) =>
    safely(async () => {
      const session = await sessionOf(sessionID);
      if (session.origin.agent_id) return;
      const payload = {
        ...session.origin,
        last_assistant_message: await lastReply(sessionID),
        background_tasks: background.map(({ kind }) => ({
          type: kind,
          status: "running",
        })),
      };
      // A message that is sent from here makes the model go on.
      const text = take(session, await ask("stop", payload));
      if (text) await host.session.synthetic({ sessionID, text });
    }),
  );

  const unloading = new AbortController();
  void safely(async () => {
    for await (const event of host.event.subscribe(unloading)) {
      if (event.type !== "session.execution.succeeded") continue;
      await safely(() => showNotices(event.data.sessionID));
    }
  });
  return () => unloading.abort();
}

/** @param {string} text */
function textPart(text) {
  return { type: /** @type {const} */ ("text"), text };
}
