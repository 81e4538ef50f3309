// Written by `sayso guard install`, and removed by `sayso guard uninstall`.
import { spawnSync } from "node:child_process";

function ask(payload) {
  const answer = spawnSync(PROGRAM, "guard hook --agent openclaw".split(" "), { input: JSON.stringify(payload), encoding: "utf8" });
  return { blocks: answer.status !== 0, message: answer.stderr || (answer.error ? `sayso could not start: ${answer.error}` : "") };
}

export default {
  id: "sayso",
  name: "sayso",
  description: "Stops a skill that fails its audit or has gained a power.",
  register(api) {
    const { message } = ask({ hook_event_name: "SessionStart" });
    if (message) console.warn(message);
    api.on("before_tool_call", (event, context) => {
      const { blocks, message } = ask({ cwd: context?.workspaceDir, toolName: event.toolName, params: event.params });
      if (blocks) return { block: true, blockReason: message };
    });
    api.on("before_agent_run", (event, context) => {
      const { blocks, message } = ask({ cwd: context?.workspaceDir, prompt: event.prompt });
      return blocks ? { outcome: "block", reason: message, message } : { outcome: "pass" };
    });
  },
};
