import { server } from "./opencode1.js";

export default { id: "ghost-setup", server };
