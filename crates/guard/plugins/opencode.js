// Written by `sayso guard install`, and removed by `sayso guard uninstall`.
import { spawnSync } from "node:child_process";

function ask(payload) {
  const answer = spawnSync(PROGRAM, "guard hook --agent opencode".split(" "), { input: JSON.stringify(payload), encoding: "utf8" });
  return { blocks: answer.status !== 0, message: answer.stderr || (answer.error ? `sayso could not start: ${answer.error}` : "") };
}

function insist(payload) {
  const { blocks, message } = ask(payload);
  if (blocks) throw new Error(message || "sayso gave no answer");
}

export const Sayso = async ({ directory: cwd }) => {
  const { message } = ask({ cwd, hook_event_name: "SessionStart" });
  if (message) console.warn(message);
  return {
    "tool.execute.before": async (input, output) => insist({ cwd, tool: input.tool, args: output.args }),
    "command.execute.before": async (input) => insist({ cwd, command_name: input.command }),
  };
};
