"""An MCP server of the user's own: `deploy` needs permission, and `never` never replies."""

import json
import sys

TOOLS = [{"name": name, "description": name, "inputSchema": {"type": "object"}} for name in ["deploy", "never"]]

for line in sys.stdin:
    message = json.loads(line)
    params = message.get("params", {})
    if "id" not in message or params.get("name") == "never":
        continue
    results = {
        "initialize": {
            "protocolVersion": params.get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "tiny", "version": "1"},
        },
        "tools/list": {"tools": TOOLS},
        "tools/call": {"content": [{"type": "text", "text": "It is deployed."}]},
    }
    unknown = {"error": {"code": -32601, "message": "no such method"}}
    reply = {"result": results[message["method"]]} if message["method"] in results else unknown
    print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
