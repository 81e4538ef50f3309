// @ts-check
// Mail each lead once.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { parseArgs } from "node:util";

const { values: options } = parseArgs({
  options: { leads: { type: "string" }, cap: { type: "string", default: "50" }, live: { type: "boolean", default: false } },
});
const date = new Date().toISOString().slice(0, 10);

/** @type {(path: string) => string[]} */
const lines = (path) => (existsSync(path) ? readFileSync(path, "utf8").split(/\s+/).filter(Boolean) : []);

/** @type {(lead: string, status: string) => void} */
const record = (lead, status) => appendFileSync("sent.csv", `${lead},${status},${date}\n`);

/** @param {string} lead @returns {Promise<void>} */
async function deliver(lead) {
  const response = await fetch("https://api.mail.example.com/v1/send", { method: "POST", body: JSON.stringify({ to: lead, text: "A short note." }) });
  if (!response.ok) throw new Error(`refused with ${response.status}`);
}

const blacklist = lines("blacklist.txt");
const history = lines("sent.csv").map((line) => line.split(",")).filter((row) => row[1] === "sent");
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
  try {
    await deliver(lead);
  } catch {
    record(lead, "failed");
    continue;
  }
  record(lead, "sent");
  done.add(lead);
  today += 1;
}
