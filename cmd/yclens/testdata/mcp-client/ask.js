// Usage: node ask.js URL TOKEN legacy|auto QUERY
// Lists the tools, searches, calls the first tool found, and prints what happened as JSON.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [url, token, mode, query] = process.argv.slice(2);
const client = new Client({ name: "yclens-test", version: "1" }, { versionNegotiation: { mode } });
await client.connect(
  new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } }),
);
const text = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;

const tools = (await client.listTools()).tools.map((tool) => tool.name);
const found = (await text("search_tools", { query })).split(":")[0];
const answer = await text("call_tool", { name: found, arguments: {} });
console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion(), tools, found, answer }));
await client.close();
