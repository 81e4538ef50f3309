"""A model that makes one scripted tool call, in the four protocols that agents speak."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CALL_ID = "call_scripted"


def messages(call):
    block = {"type": "tool_use", "id": CALL_ID, "name": call[0], "input": {}} if call else {"type": "text", "text": ""}
    delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])} if call else {"type": "text_delta", "text": "Done."}
    usage = {"input_tokens": 1, "output_tokens": 1}
    return [
        {"type": "message_start", "message": {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(call):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if call:
        item = {"type": "function_call", "call_id": CALL_ID, "name": call[0], "arguments": json.dumps(call[1])}
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r"}},
    ]


def gemini(call):
    part = {"functionCall": {"id": CALL_ID, "name": call[0], "args": call[1]}} if call else {"text": "Done."}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def completions(call):
    delta = {"role": "assistant", "content": "Done."}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        delta = {"role": "assistant", "tool_calls": [{"index": 0, "id": CALL_ID, "type": "function", "function": function}]}
    endings = [(delta, None), ({}, "tool_calls" if call else "stop")]
    head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return [{**head, "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]} for delta, reason in endings]


PROTOCOLS = {"/messages": messages, "/responses": responses, "GenerateContent": gemini, "/chat/completions": completions}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests.append(body)
        protocol = next((it for route, it in PROTOCOLS.items() if route in self.path), None)
        if not protocol:
            return self.send_error(404)
        call = self.server.call
        is_due = call and CALL_ID not in body and "functionResponse" not in body and '"tools"' in body
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in protocol(call if is_due else None):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if protocol is completions:
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass


def start():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.call = [], None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
