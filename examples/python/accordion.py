"""Accordion's conductor protocol, version 1, on the standard library. See docs/protocol.md."""

import json
import sys
from collections.abc import Callable, Iterator
from typing import Any

Json = dict[str, Any]

VERSION = 1
METHOD_NOT_FOUND = -32601
OWN_WORDS = ("text", "thinking", "call")


class Tree:
    """A copy of the session's tree, kept up by diffs. It holds no text."""

    def __init__(self) -> None:
        self.steps: dict[int, Json] = {}
        self.groups: dict[str, Json] = {}
        self.totals: Json = {}

    def apply(self, diff: Json) -> None:
        if diff["reset"]:
            self.steps, self.groups = {}, {}
        self.steps.update((int(step["id"][1:]), step) for step in diff["steps"])
        for group_id in diff["removed"]:
            self.groups.pop(group_id, None)
        self.groups.update((group["id"], group) for group in diff["groups"])
        self.totals = diff["totals"]

    def foldable(self) -> Iterator[Json]:
        """The full blocks before the tail that a conductor may fold, oldest first."""
        closed = [group for group in self.groups.values() if group["state"] == "folded" or self._is_held(group)]
        covered = {number for group in closed for number in range(group["first"], group["last"] + 1)}
        for number, step in self.steps.items():
            blocks = step["blocks"]
            if number < self.totals["tailStart"] and number not in covered and not any(map(self._is_kept, blocks)):
                yield from (b for b in blocks if b["state"] == "full" and b["kind"] not in OWN_WORDS)

    def _is_held(self, node: Json) -> bool:
        expired = len(self.steps) > node.get("until", len(self.steps))
        return node["state"] != "folded" and node.get("by") in ("user", "agent") and not expired

    def _is_kept(self, block: Json) -> bool:
        return self._is_held(block) or ("protected" in block and block["state"] != "folded")


class Host:
    """The other end of stdin and stdout."""

    def __init__(self) -> None:
        self.branch = 0
        self._last_id = 0
        self._frames = sys.stdout.buffer
        # Stdout carries the protocol, so print() goes to the log.
        sys.stdout = sys.stderr

    def request(self, method: str, **params: Any) -> Any:
        """Calls text, propose, model or handoff from within `conduct`, and waits for the result."""
        self._last_id += 1
        self.send({"id": self._last_id, "method": method, "params": {"branch": self.branch, **params}})
        while "method" in (message := self.receive()):
            self.decline(message)
        if "error" in message:
            raise RuntimeError(message["error"]["message"])
        return message["result"]

    def notify(self, method: str, **params: Any) -> None:
        """Sends status, scores or notice."""
        self.send({"method": method, "params": params})

    def decline(self, message: Json) -> None:
        """An unknown request gets an error, and an unknown notification nothing."""
        if "id" in message:
            self.send({"id": message["id"], "error": {"code": METHOD_NOT_FOUND, "message": "unknown method"}})

    def send(self, message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._frames.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._frames.flush()

    def receive(self) -> Json:
        length = 0
        while (line := sys.stdin.buffer.readline()) != b"\r\n":
            if not line:
                sys.exit()
            name, _, value = line.partition(b":")
            if name.lower() == b"content-length":
                length = int(value)
        message: Json = json.loads(sys.stdin.buffer.read(length))
        return message


def serve(conduct: Callable[[Tree, Host], list[Json]]) -> None:
    """Calls `conduct` whenever the tree has changed, until stdin closes."""
    host, tree = Host(), Tree()
    while True:
        message = host.receive()
        if message.get("method") == "initialize":
            host.send({"id": message["id"], "result": {"version": VERSION}})
        elif message.get("method") == "conduct":
            host.branch = message["params"]["branch"]
            tree.apply(message["params"]["diff"])
            host.send({"id": message["id"], "result": {"edits": conduct(tree, host)}})
        else:
            host.decline(message)
