// Two clients of one HTTP server each open a page, then look at theirs. Prints both replies as JSON.
// Arguments: the folder with node_modules, a protocol version, the server's URL, the token, and the two pages.
import { createRequire } from "node:module";

const [packages, version, server, token, ...pages] = process.argv.slice(2);
const { Client, StreamableHTTPClientTransport } = createRequire(`${packages}/`)("@modelcontextprotocol/client");

const clients = [];
for (const [index, url] of pages.entries()) {
  const client = new Client({ name: "same", version: "1" }, version < "2026" ? {} : { versionNegotiation: { mode: "auto" } });
  const address = new URL(version < "2026" ? server : `${server}?client=${index}`);
  await client.connect(new StreamableHTTPClientTransport(address, { requestInit: { headers: { Authorization: `Bearer ${token}` } } }));
  await client.callTool({ name: "browser_open", arguments: { url } });
  clients.push(client);
}
const look = async (client) => (await client.callTool({ name: "browser_snapshot", arguments: { full: true } })).content[0].text;
console.log(JSON.stringify(await Promise.all(clients.map(look))));
await Promise.all(clients.map((client) => client.close()));
