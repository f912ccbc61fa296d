// Arguments: cloakpipe and the filesystem server.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command, filesystem] = process.argv.slice(2);
const cloakpipe = (...args) => execFileSync(command, args, { encoding: "utf8" });
const note = () => readFileSync("notes/today.md", "utf8");

cloakpipe("release", "keygen", "--out", "owner.key");
const client = new Client({ name: "test", version: "1" });
client.onerror = (error) => assert.fail(error);
const args = ["gate", "--manifest", "cloakpipe.manifest.yaml", "--approver-key", "owner.key", "--approval-wait", "5m", "--", filesystem, "notes"];
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

// Gives the call's answer and its fingerprint, once the gate has said that it holds it.
async function hold(content, options) {
  let answer;
  const progress = await new Promise((onprogress) => {
    answer = client.callTool({ name: "write_file", arguments: { path: "today.md", content } }, { onprogress, resetTimeoutOnProgress: true, ...options });
  });
  assert.match(progress.message, /approve/);
  const waiting = JSON.parse(cloakpipe("approvals", "list", "--json", "--key", "owner.key"));
  return { answer, fingerprint: waiting.find((call) => call.arguments.content === content).fingerprint };
}

const approved = await hold("Buy tea.");
assert.equal((await client.callTool({ name: "read_text_file", arguments: { path: "today.md" } })).structuredContent.content, "Buy milk.\n");
cloakpipe("approve", "--fingerprint", approved.fingerprint, "--key", "owner.key");
assert.match((await approved.answer).content[0].text, /Successfully/);
assert.equal(note(), "Buy tea.");

// The client would report progress that crosses its cancellation as an error.
client.onerror = undefined;
const cancel = new AbortController();
const cancelled = await hold("Buy jam.", { signal: cancel.signal });
cancel.abort();
await assert.rejects(cancelled.answer);

const denied = await hold("Buy gin.");
cloakpipe("approve", "--fingerprint", cancelled.fingerprint, "--key", "owner.key");
cloakpipe("approvals", "deny", denied.fingerprint, "--reason", "Not on a weekday.");
await assert.rejects(denied.answer, ({ data }) => data.reason === "approval_denied" && data.hint === "Not on a weekday.");
await client.close();
assert.equal(note(), "Buy tea.");
