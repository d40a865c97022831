import { ask, askNow, safely } from "./pipe.js";
import { isFirstCopy, sharedByCopies } from "./copies.js";

/** @typedef {import("@opencode/plugin").Plugin.Context} Host */
/** @typedef {{ tool: string, sessionID: string, id: string, input: unknown }} Call */
/** @typedef {(sessionID: string) => Promise<Session>} SessionOf */

/**
 * @typedef {object} Session
 * @property {{ session_id: string, agent_id?: string, cwd: string, launched_in: string, client_major: 2 }} origin
 * @property {string[]} waiting Context for the model that no stored message has carried yet.
 * @property {string[]} notices Lines for the user.
 * @property {Set<string>} scripts The ids of the running `execute` calls, which their inner calls share.
 * @property {boolean} [isCompacting]
 * @property {boolean} [isAtRest] The last turn has ended, and no prompt has come since.
 */

// The text of a message that only carries a notice, by which it is kept from the model.
const NOTICE_TEXT = "ghost-setup showed the user a notice.";

/** @param {Host} host */
export async function setup(host) {
  // OpenCode 1 calls this too, with a host that has no tool hooks.
  if (!host.tool?.hook || !isFirstCopy(host.location.directory)) return;

  // A session that moves to another worktree goes on in that one's copy of this file.
  /** @type {Map<string, Promise<Session>>} */
  const sessions = sharedByCopies(
    `sessions ${host.location.project.id}`,
    new Map(),
  );
  // There is no start hook, so a session starts with whatever comes first.
  /** @type {SessionOf} */
  const sessionOf = async (id) => {
    const started = sessions.get(id) ?? startSession(host, id, sessionOf);
    sessions.set(id, started);
    const session = await started;
    session.origin.cwd = host.location.directory;
    return session;
  };
  await watchTools(host, sessionOf);
  await watchTurns(host, sessionOf);

  const unloading = new AbortController();
  void safely(async () => {
    for await (const event of host.event.subscribe(unloading)) {
      if (event.type !== "session.execution.succeeded") continue;
      const { sessionID } = event.data;
      const session = await sessions.get(sessionID);
      if (session) await safely(() => showNotices(host, sessionID, session));
    }
  });
  return () => unloading.abort();
}

/**
 * @param {Host} host
 * @param {string} sessionID
 * @param {SessionOf} sessionOf
 * @returns {Promise<Session>}
 */
async function startSession(host, sessionID, sessionOf) {
  const found = await safely(() => host.session.get({ sessionID }));
  const history = await safely(() => host.session.context({ sessionID }));
  const { directory: cwd, project } = host.location;
  const move = history?.find((message) => message.type === "location-switched");
  const first =
    move?.previous?.projectID === project.id ? move.previous : undefined;
  const launched_in = first?.location.directory ?? cwd;
  /** @type {Session} */
  const session = {
    origin: { session_id: sessionID, cwd, launched_in, client_major: 2 },
    waiting: [],
    notices: [],
    scripts: new Set(),
  };
  if (found?.parentID) {
    // The user looks at the parent, so a subagent's notices go there.
    const { origin, notices } = await sessionOf(found.parentID);
    return { ...session, notices, origin: { ...origin, agent_id: sessionID } };
  }

  const isNew = history?.every(({ type }) => type !== "assistant") ?? false;
  const forked_from = found?.fork?.sessionID;
  const source = forked_from ? "fork" : isNew ? "startup" : "resume";
  const payload = { ...session.origin, source, forked_from };
  receive(session, await ask("session-start", payload));
  return session;
}

/**
 * @param {Host} host
 * @param {SessionOf} sessionOf
 */
async function watchTools(host, sessionOf) {
  /** @type {Map<string, { command: unknown, session_id: string }>} */
  const shellCalls = new Map();

  await host.tool.hook("execute.before", async (call) => {
    const reason = await safely(async () => {
      const session = await sessionOf(call.sessionID);
      const deny = askAboutCall("before-tool", session, call);
      if (deny && isInScript(session, call)) {
        // A script can catch a refusal, so the script's result repeats it.
        session.waiting.push(deny);
        return deny;
      }
      if (deny) return [deny, ...session.waiting.splice(0)].join("\n");

      if (call.tool === "execute") session.scripts.add(call.id);
      if (call.tool === "shell") {
        const { command } = Object(call.input);
        shellCalls.set(call.id, { command, ...session.origin });
      }
    });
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
      const session = await sessionOf(call.sessionID);
      shellCalls.delete(call.id);
      if (call.tool === "execute") session.scripts.delete(call.id);
      if (call.status === "error") {
        const error = call.error.message;
        askAboutCall("after-tool", session, call, { error });
        return;
      }

      const { content = [], metadata } = call.result;
      const parts = typeof content === "string" ? [textPart(content)] : content;
      const texts = parts.filter((part) => part.type === "text");
      const output = texts.map((part) => part.text).join("\n");
      const tool_response = { output, metadata };
      askAboutCall("after-tool", session, call, { tool_response });
      if (isInScript(session, call) || session.waiting.length === 0) return;
      const added = textPart(`\n${session.waiting.splice(0).join("\n\n")}`);
      call.result = { ...call.result, content: [...parts, added] };
    }),
  );
}

/**
 * @param {Host} host
 * @param {SessionOf} sessionOf
 */
async function watchTurns(host, sessionOf) {
  await host.session.hook("prompt", (event) =>
    safely(async () => {
      const { sessionID, messageID, prompt } = event;
      const session = await sessionOf(sessionID);
      session.isAtRest = false;
      const fields = { prompt: prompt.text, prompt_id: messageID };
      receive(session, await ask("prompt", { ...session.origin, ...fields }));
      const text = session.waiting.splice(0).join("\n");
      if (!text) return;
      await host.session.synthetic({ sessionID, text, resume: false });
    }),
  );

  await host.session.hook("compaction", (event) =>
    safely(async () => {
      (await sessionOf(event.sessionID)).isCompacting = true;
    }),
  );

  // This runs before each request to the model. The event for a finished compaction comes later.
  await host.session.hook("context", async (request) => {
    await safely(async () => {
      const { sessionID, messages } = request;
      const session = await sessionOf(sessionID);
      request.messages = messages.filter((message) => !isNotice(message));
      // After `/compact`, a notice that was waiting would set the model to work by itself.
      if (session.isAtRest && isNotice(messages.at(-1))) {
        return host.session.interrupt({ sessionID });
      }

      session.isAtRest = false;
      if (session.isCompacting) {
        Object.assign(session, { isCompacting: false, waiting: [] });
        const payload = { ...session.origin, source: "compact" };
        receive(session, await ask("session-start", payload));
      }
      // This is not stored, so it only bridges the time until a prompt or a tool carries the text.
      request.system.push(...session.waiting.map(textPart));
    });
  });

  await host.session.hook("experimental.idle", (event) =>
    safely(async () => {
      const { sessionID, background } = event;
      const session = await sessionOf(sessionID);
      if (session.origin.agent_id) return;
      const payload = {
        ...session.origin,
        last_assistant_message: await safely(() => lastReply(host, sessionID)),
        background_tasks: background.map(({ kind }) => ({
          type: kind,
          status: "running",
        })),
      };
      // A prompt can come while the proofs run.
      session.isAtRest = true;
      const text = receive(session, await ask("stop", payload));
      // A message that is sent from here makes the model go on.
      if (text) await host.session.synthetic({ sessionID, text });
    }),
  );
}

/**
 * @param {string} hook
 * @param {Session} session
 * @param {Call} call
 * @param {object} [outcome]
 */
function askAboutCall(hook, session, call, outcome) {
  const { tool, id, input } = call;
  const tool_use_id = isInScript(session, call) ? `${id} ${tool}` : id;
  const fields = { tool_name: tool, tool_use_id, tool_input: input };
  const payload = { ...session.origin, ...fields, ...outcome };
  return receive(session, askNow(hook, payload));
}

/**
 * @param {Session} session
 * @param {Call} call
 */
function isInScript(session, call) {
  return call.tool !== "execute" && session.scripts.has(call.id);
}

/**
 * @param {Session} session
 * @param {import("./pipe.js").Reply} reply
 * @returns The reason for a refusal.
 */
function receive(session, { deny, context, notice }) {
  if (context) session.waiting.push(context);
  if (notice) session.notices.push(notice);
  return deny;
}

/**
 * @param {Host} host
 * @param {string} sessionID
 */
async function lastReply(host, sessionID) {
  const history = await host.session.context({ sessionID });
  const reply = history.findLast((message) => message.type === "assistant");
  const texts = reply?.content.filter((part) => part.type === "text");
  return texts?.map((part) => part.text).join("\n");
}

/**
 * A plugin's only way to the screen is the description of a message. While the session works, a
 * message would cost a request to the model.
 * @param {Host} host
 * @param {string} sessionID
 * @param {Session} session
 */
async function showNotices(host, sessionID, { origin, notices }) {
  if (origin.agent_id || notices.length === 0) return;
  const description = notices.splice(0).join("\n");
  const message = { sessionID, text: NOTICE_TEXT, description, resume: false };
  await host.session.synthetic(message);
}

/** @param {{ content: readonly object[] }} [message] */
function isNotice(message) {
  return Object(message?.content[0]).text === NOTICE_TEXT;
}

/** @param {string} text */
function textPart(text) {
  return { type: /** @type {const} */ ("text"), text };
}
