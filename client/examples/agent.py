#!/usr/bin/env python3
"""Teaches an agent to find its way through a maze, with the standard library alone.

COPPICE_URL and COPPICE_TOKEN say where the daemon is.
"""
import http.client
import json
import os
import sys
from typing import Any
from urllib.parse import urlsplit

LEARNER = "/v1/learners/maze-python"
MAZE = ["....#...",
        ".##.#.#.",
        ".#....#.",
        ".#.##.#G"]
MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
EPISODES, EPISODE_LIMIT = 100, 300


class Daemon:
    """Keeps one connection open: a new one for each step would cost more than the step."""

    def __init__(self) -> None:
        url = urlsplit(os.environ.get("COPPICE_URL", "http://127.0.0.1:8470"))
        kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        self.connection = kind(url.netloc, timeout=60)
        self.prefix = url.path.rstrip("/")
        token = os.environ.get("COPPICE_TOKEN")
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def call(self, method: str, path: str, body: dict[str, Any]) -> Any:
        self.connection.request(method, self.prefix + path, json.dumps(body).encode(), self.headers)
        response = self.connection.getresponse()
        reply = json.load(response)
        if response.status >= 400:
            sys.exit(reply["detail"])
        return reply


def observe(row: int, column: int) -> dict[str, Any]:
    """The square goes as text, which makes it a category. Walls limit the actions."""
    free = [move for move, (down, right) in MOVES.items()
            if 0 <= row + down < len(MAZE) and 0 <= column + right < len(MAZE[0])
            and MAZE[row + down][column + right] != "#"]
    return {"episode": "walk", "x": {"square": f"{row},{column}"}, "available": free}


def play(daemon: Daemon) -> float:
    """Plays one episode, and gives its return."""
    row = column = steps = 0
    # An interrupted run may have left the episode open.
    reply = daemon.call("POST", LEARNER + "/act", {**observe(row, column), "reset": True})
    while reply["action"] is not None:
        down, right = MOVES[reply["action"]]
        row, column, steps = row + down, column + right, steps + 1
        reply = daemon.call("POST", LEARNER + "/act", {
            **observe(row, column), "reward": -1,
            "terminated": MAZE[row][column] == "G", "truncated": steps == EPISODE_LIMIT})
    return float(reply["return"])


def main() -> None:
    daemon = Daemon()
    daemon.call("PUT", LEARNER, {"task": "control", "actions": list(MOVES)})
    for episode in range(EPISODES):
        print(f"episode {episode}: {-play(daemon):.0f} steps")


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"cannot reach the daemon: {error}")
