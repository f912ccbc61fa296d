// Stands in for a host: it starts each server of .mcp.json, and makes the calls on stdin. It prints each one's reason, or "ok".
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const clients = {};
await Promise.all(
  Object.entries(JSON.parse(readFileSync(".mcp.json", "utf8")).mcpServers).map(async ([name, { command, args, env }]) => {
    clients[name] = new Client({ name: "host", version: "1" });
    await clients[name].connect(new StdioClientTransport({ command, args, env }));
  }),
);
for (const line of readFileSync(0, "utf8").trim().split("\n")) {
  const [, server, name, text] = line.match(/(\S+) (\S+) (.*)/);
  const result = await clients[server].callTool({ name, arguments: JSON.parse(text) });
  console.log(result.isError ? (result._meta?.cloakpipe?.reason ?? JSON.stringify(result)) : "ok");
}
await Promise.all(Object.values(clients).map((client) => client.close()));
