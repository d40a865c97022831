import { server } from "./opencode1.js";
import { setup } from "./opencode2.js";

// OpenCode 1 runs `server` and OpenCode 2 `setup`, so a team can use both on one checkout.
export default { id: "ghost-setup", server, setup };
