// Calls Portolan through the official TypeScript SDK, and prints what it saw as JSON.
// Arguments: the folder with node_modules, a protocol version, the binary or the server's URL, the token.
import { createRequire } from "node:module";

const [packages, version, server, token] = process.argv.slice(2);
const require = createRequire(`${packages}/`);
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const transport = server.startsWith("http")
  ? new StreamableHTTPClientTransport(new URL(server), { requestInit: { headers: { Authorization: `Bearer ${token}` } } })
  : new StdioClientTransport({ command: server, args: ["mcp"], env: process.env });
const options = version < "2026" ? { supportedProtocolVersions: [version] } : { versionNegotiation: { mode: { pin: version } } };
const client = new Client({ name: "typescript", version: "1" }, options);
await client.connect(transport);

let progress = 0;
const call = (args) => client.callTool({ name: "browser_map", arguments: args }, { onprogress: () => progress++ });
const { tools } = await client.listTools();
const [found, wrong] = [await call({ refresh: true }), await call({ kind: "page" })];
console.log(
  JSON.stringify({
    version: client.getNegotiatedProtocolVersion(),
    instructions: client.getInstructions(),
    tools: tools.map((tool) => tool.name),
    text: found.content[0].text,
    failed: [Boolean(found.isError), wrong.isError],
    progress,
  }),
);
await client.close();
