"""A stand-in for a model, behind OpenAI's chat API. It acts on what the tools answered, so it needs no key."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


def result_in(content):
    """Each library wraps a tool's JSON in its own way."""
    if isinstance(content, str):
        start = min(at for at in (content.find("{"), content.find("[")) if at >= 0)
        return result_in(json.JSONDecoder().raw_decode(content, start)[0])
    if isinstance(content, list):
        return result_in(content[0])
    wrapped = content.get("text") or content.get("error")
    return result_in(wrapped) if wrapped else content


def next_move(messages):
    """A tool's name and arguments, or words for the user."""
    results = [result_in(message["content"]) for message in messages if message["role"] == "tool"]
    if not results:
        return "quote_list", {"customer": None, "cap": None, "limit": None, "cursor": None}
    last = results[-1]
    payment = {"quote": results[0]["items"][0]["id"], "amount": "1500.00", "memo": "Invoice 17"}
    if messages[-1]["role"] == "user":
        return "proposal_status", {"id": last["id"], "wait": None}
    if len(results) == 1:
        return "payment_create", {**payment, "amount": "150000"}  # The mistake: cents.
    if len(results) == 2 and last["outcome"] == "denied":
        return "payment_create", payment
    reasons = " ".join(finding["message"] for finding in last["findings"])
    if last["outcome"] == "pending":
        return f"{reasons} Finance can approve it at {last['approval_url']}"
    if last["outcome"] == "denied":
        return f"Nothing was paid. {reasons}"
    paid = last["records"][0]["data"]
    return f"Paid {paid['amount']} to {paid['recipient']}."


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        if messages[-1]["role"] == "tool":
            result = result_in(messages[-1]["content"])
            rules = [finding["rule"] for finding in result.get("findings", [])]
            print("  ->", result.get("outcome") or f"{len(result['items'])} found", *rules, flush=True)
        move = next_move(messages)
        if isinstance(move, str):
            message, reason = {"content": move}, "stop"
        else:
            function = {"name": move[0], "arguments": json.dumps(move[1])}
            print(function["name"], move[1].get("amount", ""), flush=True)
            call = {"id": f"call_{len(messages)}", "type": "function", "function": function}
            message, reason = {"content": None, "tool_calls": [call]}, "tool_calls"
        choice = {"index": 0, "finish_reason": reason, "message": {"role": "assistant", **message}}
        completion = {"id": f"reply_{len(messages)}", "object": "chat.completion", "created": 0, "model": "scripted"}
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({**completion, "choices": [choice]}).encode())

    def log_message(self, *_):
        pass


HTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 8788), Model).serve_forever()
