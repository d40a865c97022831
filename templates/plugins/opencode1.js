import { AGENT, ask, askNow, safely } from "./pipe.js";
import { isFirstCopy } from "./copies.js";

// `opencode run` and `kilo run` show no toast. Anywhere else, printing would spoil the screen.
const IS_HEADLESS = process.argv[2] === "run";

/**
 * @typedef {object} Session
 * @property {{ session_id: string, agent_id?: string, cwd: string }} origin
 * @property {string[]} waiting Context for the model that no stored message has carried yet.
 * @property {string} reply What the model has said since its last tool call.
 * @property {boolean} [isCompacting]
 * @property {boolean} [hasFinished]
 * @property {string} [sentBack] The reason for a blocked stop, which returns to us as a prompt.
 * @property {{ agent: string, model: { providerID: string, modelID: string } }} [speaker]
 */

/** @type {import("@opencode-ai/plugin").Plugin} */
export async function server({ client, directory }) {
  if (!isFirstCopy(directory)) return {};
  /** @type {Map<string, Session>} */
  const sessions = new Map();
  /** @type {Set<string>} */
  const created = new Set();

  /**
   * @param {Session} session
   * @param {{ deny?: string, context?: string, notice?: string }} reply
   */
  function take(session, { deny, context, notice: message }) {
    if (context) session.waiting.push(context);
    if (message && IS_HEADLESS) {
      console.error(message);
    } else if (message) {
      const body = { message, variant: /** @type {const} */ ("info") };
      void safely(() => client.tui.showToast({ body }));
    }
    return deny;
  }

  /**
   * A fork does not name its parent, but it has copies of the prompts, which carry our mark.
   * @param {string} id
   */
  async function forkedFrom(id) {
    const history = await safely(() =>
      client.session.messages({ path: { id } }),
    );
    const parts = history?.data?.flatMap((message) => message.parts) ?? [];
    const texts = parts.filter((part) => part.type === "text");
    const last = texts.findLast((part) => part.metadata?.ghost_session);
    const marked = last?.metadata?.ghost_session;
    return marked === id ? undefined : marked;
  }

  /**
   * A resumed session has no start event, so a session starts with whatever comes first.
   * @param {string} id
   * @returns {Promise<Session>}
   */
  async function sessionOf(id) {
    const known = sessions.get(id);
    if (known) return known;
    const found = await safely(() => client.session.get({ path: { id } }));
    const parentID = found?.data?.parentID;
    const origin = parentID
      ? { ...(await sessionOf(parentID)).origin, agent_id: id }
      : { session_id: id, cwd: directory };
    const forked_from = parentID ? undefined : await forkedFrom(id);
    // Another call may have started the session meanwhile.
    if (sessions.has(id)) return sessionOf(id);
    /** @type {Session} */
    const session = { origin, waiting: [], reply: "" };
    sessions.set(id, session);
    if (!parentID) {
      const isNew = created.delete(id);
      const source = forked_from ? "fork" : isNew ? "startup" : "resume";
      const payload = { ...origin, source, forked_from };
      take(session, await ask("session-start", payload));
    }
    return session;
  }

  /**
   * There is no stop hook. A message sends the model back, but a headless run ends unless that
   * message is sent before anything is awaited.
   * @param {Session} session
   */
  function stop(session) {
    const { origin, reply: last_assistant_message, speaker } = session;
    session.hasFinished = false;
    if (origin.agent_id) return;
    const payload = { ...origin, last_assistant_message };
    const text = take(session, askNow("stop", payload));
    if (!text) return;
    Object.assign(session, { sentBack: text, reply: "" });
    const path = { id: origin.session_id };
    const parts = [{ type: /** @type {const} */ ("text"), text }];
    const body = { ...speaker, parts };
    return AGENT === "kilo"
      ? client.session.promptAsync({ path, body })
      : client.session.prompt({ path, body: { ...body, noReply: true } });
  }

  /**
   * @param {import("@opencode-ai/sdk").Event} event
   * @returns {unknown}
   */
  function observe({ type, properties }) {
    if (type === "session.created") created.add(properties.info.id);
    if (type === "session.deleted") sessions.delete(properties.info.id);
    if (type === "session.compacted") {
      const session = sessions.get(properties.sessionID);
      if (!session) return;
      Object.assign(session, { isCompacting: false, reply: "", waiting: [] });
      const payload = { ...session.origin, source: "compact" };
      take(session, askNow("session-start", payload));
    }
    if (type === "message.part.updated") {
      const { part } = properties;
      const session = sessions.get(part.sessionID);
      if (!session || part.type !== "step-finish") return;
      session.hasFinished = part.reason === "stop" && !session.isCompacting;
      if (session.hasFinished && AGENT !== "kilo") return stop(session);
    }
    // Kilo goes on only after it has become idle. An interrupt makes it idle too.
    if (type === "session.idle") {
      const session = sessions.get(properties.sessionID);
      if (session?.hasFinished) return stop(session);
    }
  }

  /**
   * @param {string} hook
   * @param {{ tool: string, sessionID: string, callID: string }} call
   * @param {object} fields
   */
  async function askAboutTool(hook, call, fields) {
    const session = await sessionOf(call.sessionID);
    Object.assign(session, { isCompacting: false, reply: "" });
    const tool = { tool_name: call.tool, tool_use_id: call.callID, ...fields };
    const deny = take(session, askNow(hook, { ...session.origin, ...tool }));
    return { deny, waiting: session.waiting };
  }

  return {
    event: async (input) => void safely(() => observe(input.event)),

    "chat.message": (_, output) =>
      safely(async () => {
        const { message, parts } = output;
        const { id: messageID, sessionID, agent, model } = message;
        const texts = parts.filter((part) => part.type === "text");
        const typed = texts.filter((part) => !part.synthetic);
        const prompt = typed.map((part) => part.text).join("\n");
        if (prompt === sessions.get(sessionID)?.sentBack) return;
        const session = await sessionOf(sessionID);
        session.speaker = { agent, model };
        for (const part of typed) {
          part.metadata = { ...part.metadata, ghost_session: sessionID };
        }
        Object.assign(session, { isCompacting: false, reply: "" });
        const is_automatic = texts.length > 0 && typed.length === 0;
        const fields = { prompt, prompt_id: messageID, is_automatic };
        take(session, await ask("prompt", { ...session.origin, ...fields }));
        const text = session.waiting.splice(0).join("\n");
        // Parts are stored in the order of their ids, and the prompt fails if one has none.
        const id = `${parts.at(-1)?.id ?? `prt_${messageID}`}z`;
        const place = { id, sessionID, messageID };
        if (text) parts.push({ ...place, type: "text", text, synthetic: true });
      }),

    "tool.execute.before": async (call, output) => {
      const reason = await safely(async () => {
        const fields = { tool_input: output.args };
        const asked = await askAboutTool("before-tool", call, fields);
        return asked.deny && [asked.deny, ...asked.waiting.splice(0)];
      });
      if (reason) throw new Error(reason.join("\n"));
    },

    "tool.execute.after": (call, result) =>
      safely(async () => {
        const { output, metadata } = result ?? {};
        const tool_response = { output, metadata };
        const fields = { tool_input: call.args, tool_response };
        const { waiting } = await askAboutTool("after-tool", call, fields);
        if (typeof output !== "string") return;
        result.output = [output, ...waiting.splice(0)].join("\n\n");
      }),

    // This is not stored, so it only bridges the time until a prompt or a tool carries the text.
    "experimental.chat.system.transform": (input, output) =>
      safely(() => {
        const session = sessions.get(input.sessionID ?? "");
        output.system.push(...(session?.waiting ?? []));
      }),

    "experimental.session.compacting": (input) =>
      safely(async () => {
        (await sessionOf(input.sessionID)).isCompacting = true;
      }),

    "experimental.text.complete": (input, output) =>
      safely(() => {
        const session = sessions.get(input.sessionID);
        if (session) session.reply += `${output.text}\n`;
      }),

    "shell.env": (input, output) =>
      safely(() => {
        const id = sessions.get(input.sessionID ?? "")?.origin.session_id;
        if (id) output.env[`GHOST_${AGENT.toUpperCase()}_SESSION`] = id;
      }),
  };
}
