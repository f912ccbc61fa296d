// Arguments: cloakpipe, the everything-server and the filesystem server.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command, everything, filesystem] = process.argv.slice(2);

async function connect(manifest, server, sample) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { sampling: {} } });
  client.setRequestHandler("sampling/createMessage", sample);
  await client.connect(new StdioClientTransport({ command, args: ["gate", "--manifest", manifest, "--", ...server], env: process.env }));
  return client;
}

const refusal = (reason) => (error) => error.data.reason === reason;

const files = await connect("cloakpipe.manifest.yaml", [filesystem, "notes"], () => assert.fail("it has nothing to sample"));
const { tools } = await files.listTools();
assert.deepEqual(tools.map((tool) => [tool.name, Object.keys(tool.inputSchema.properties)]), [["read_text_file", ["path"]], ["write_file", ["path", "content"]]]);
assert.equal((await files.callTool({ name: "read_text_file", arguments: { path: "today.md" } })).structuredContent.content, "Buy milk.\n");
await assert.rejects(files.callTool({ name: "move_file", arguments: {} }), refusal("undeclared_tool"));
await files.close();

// The tool has an outputSchema, against which the client checks every result, replayed or not.
const plain = await connect("plain.yaml", [filesystem, "notes"], () => assert.fail("it has nothing to sample"));
await plain.listTools();
const write = (content) => plain.callTool({ name: "write_file", arguments: { path: "today.md", content } });
await write("A");
assert.match((await write("A")).content.at(-1).text, /was not run again/);
await write("B");
await assert.rejects(write("A"), refusal("already_done"));
await plain.close();

const cancel = new AbortController();
const client = await connect("everything.yaml", [everything], (request) => {
  if (request.params.messages[0].content.text === "never") {
    cancel.abort();
    return new Promise(() => undefined);
  }
  return { role: "assistant", model: "m", content: { type: "text", text: "sampled" } };
});
assert.match((await client.callTool({ name: "test_sampling", arguments: { prompt: "p" } })).content[0].text, /sampled/);

const steps = [];
await client.callTool({ name: "test_tool_with_progress" }, { onprogress: ({ progress }) => steps.push(progress) });
assert.deepEqual(steps.slice(0, 2), [0, 50]);

const never = { name: "test_sampling", arguments: { prompt: "never" } };
await assert.rejects(client.callTool(never, { signal: cancel.signal }));
await assert.rejects(client.callTool(never), refusal("reconcile_before_retry"));
await client.close();
