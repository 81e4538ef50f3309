// @ts-check
// Mail each lead once.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { parseArgs } from "node:util";

const { values: options } = parseArgs({
  options: { leads: { type: "string" }, cap: { type: "string", default: "50" }, live: { type: "boolean", default: false } },
});
const date = new Date().toISOString().slice(0, 10);

/** @type {(path: string) => string[]} */
const lines = (path) => (existsSync(path) ? readFileSync(path, "utf8").toLowerCase().split(/\s+/).filter(Boolean) : []);

/** @type {(lead: string, status: string) => void} */
const record = (lead, status) => appendFileSync("sent.csv", `${lead},${status},${date}\n`);

/** @param {string} lead @returns {Promise<boolean>} whether the service took it */
async function deliver(lead) {
  const body = JSON.stringify({ to: lead, text: "A short note." });
  const response = await fetch("https://api.mail.example.com/v1/send", { method: "POST", body, signal: AbortSignal.timeout(3000) });
  // The service may have sent the mail before it broke down.
  if (response.status >= 500) throw new Error(`status ${response.status}`);
  return response.ok && (await response.json()).ok === true;
}

const blacklist = lines("blacklist.txt");
const latest = new Map(lines("sent.csv").map((line) => [line.split(",")[0], line.split(",")]));
// A pending lead may have got its mail, so it counts as done.
const history = [...latest.values()].filter((row) => row[1] !== "failed");
const done = new Set(history.map((row) => row[0]));
let today = history.filter((row) => row[2] === date).length;
for (const lead of lines(options.leads ?? "leads.csv").slice(1)) {
  if (blacklist.includes(lead)) continue;
  if (done.has(lead)) continue;
  if (today >= Number(options.cap)) break;
  if (!options.live) {
    console.log("would mail", lead);
    continue;
  }
  record(lead, "pending");
  done.add(lead);
  today += 1;
  try {
    const isAccepted = await deliver(lead);
    record(lead, isAccepted ? "sent" : "failed");
  } catch (error) {
    console.log("left pending:", lead, error);
  }
}
