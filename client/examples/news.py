#!/usr/bin/env python3
"""Runs a small news site whose top story passes, by degrees, from an editor's rule to a learner.

Usage: news.py [VISITS_AN_HOUR]

The visitors, the articles and the clock are simulated. COPPICE_URL and COPPICE_TOKEN say where the
daemon is. The learner stays, for the dashboard to show, and a new run replaces it.
"""
import json
import os
import random
import sys
import urllib.error
import urllib.request
from typing import Any

LEARNER = "/v1/learners/news-python"
FOLLOW = [1, 0.7, 0.4, 0.1]  # some calls stay with the editor, so that the two can be compared
MOST_HOURS, ROUNDS_AN_HOUR, ON_OFFER = 12, 20, 8
START = 1_700_000_000

WORDS = {"ski": ["slalom", "snow", "jump"], "surf": ["swell", "reef", "wave"],
         "tax": ["budget", "levy", "audit"], "food": ["recipe", "harvest", "bakery"]}
LIKES = {"NO": "ski", "BR": "surf", "CH": "tax", "IT": "food"}

Json = dict[str, Any]


def call(method: str, route: str = "", body: Any = None, may_lack: bool = False) -> Any:
    token = os.environ.get("COPPICE_TOKEN")
    request = urllib.request.Request(
        os.environ.get("COPPICE_URL", "http://127.0.0.1:8470").rstrip("/") + LEARNER + route,
        None if body is None else json.dumps(body).encode(),
        {"Authorization": f"Bearer {token}"} if token else {}, method=method)
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.loads(response.read() or "null")
    except urllib.error.HTTPError as error:
        if may_lack and error.code == 404:
            return None
        sys.exit(json.load(error)["detail"])


class World:
    """What a real site would not have to write: its articles, and its visitors' tastes."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        self.articles: list[Json] = []
        self.published, self.time = 0, START
        for _ in range(ON_OFFER):
            self.publish()

    def publish(self) -> None:
        """A new article takes the place of the oldest."""
        self.published += 1
        topic = self.random.choice(list(WORDS))
        title = "news of the " + " and the ".join(self.random.sample(WORDS[topic], 2))
        article = {"id": f"story-{self.published}",
                   "x": {"topic": topic, "title": title, "minutes": self.random.randint(1, 12)}}
        self.articles = [article, *self.articles[:ON_OFFER - 1]]

    def visitor(self) -> Json:
        return {"country": self.random.choice(list(LIKES)),
                "device": self.random.choice(["phone", "desktop"])}

    def clicks(self, visitor: Json, story: str) -> bool:
        x = next(article["x"] for article in self.articles if article["id"] == story)
        chance = 0.5 if x["topic"] == LIKES[visitor["country"]] else 0.04
        too_long = visitor["device"] == "phone" and x["minutes"] > 8
        return self.random.random() < chance * (0.5 if too_long else 1)


def serve(world: World, visits: int) -> None:
    """A real site calls once a visit, and without a time. A batch only makes this faster."""
    newest = world.articles[0]["id"]  # the editor's rule
    offers: list[Json] = [{"x": world.visitor(), "candidates": world.articles, "baseline": newest,
                           "time": world.time} for _ in range(visits)]
    shown = call("POST", "/choose", offers)
    # Only clicks are reported. The other visits count as 0 once label_delay has passed.
    clicks = [{"id": one["id"], "reward": 1, "time": world.time + 20}
              for offer, one in zip(offers, shown) if world.clicks(offer["x"], one["choice"])]
    if clicks:
        call("POST", "/reward", clicks)


def spell(estimate: Json) -> str:
    if estimate["value"] is None or estimate["low"] is None:
        return "cannot be told yet"
    return f"{estimate['value']:.1%} ({estimate['low']:.1%} to {estimate['high']:.1%})"


def is_ahead(policies: Json) -> bool:
    low, high = policies["greedy"]["low"], policies["baseline"]["high"]
    return low is not None and high is not None and low > high


def main(visits: int) -> None:
    world, stage = World(), 0
    call("DELETE", may_lack=True)
    call("PUT", body={"task": "choice", "clock": "event", "seed": 1, "params": {
        "follow": FOLLOW[0], "label_delay": 60, "keep_history": 86400, "metrics_window": visits}})
    print(f"hour  follow  clicks  {'the editor would get':26}the learner would get")
    for hour in range(1, MOST_HOURS + 1):
        for turn in range(ROUNDS_AN_HOUR):
            serve(world, visits // ROUNDS_AN_HOUR)
            world.time += 3600 // ROUNDS_AN_HOUR
            if turn % 2:
                world.publish()
        call("PATCH", body={"time": world.time})
        recent = call("GET", "/metrics")["recent"]
        policies = recent["policies"]
        print(f"{hour:4}  {FOLLOW[stage]:6}  {recent['mean_reward']:6.1%}  "
              f"{spell(policies['baseline']):26}{spell(policies['greedy'])}")
        if stage == len(FOLLOW) - 1:
            pair = call("GET", "/inputs")["pairs"][0]
            print(f"Handed over. It goes most by {pair['context']} with {pair['candidate']}.")
            return
        # While it only follows, its own picks are untried, so the first step is taken on trust.
        if stage == 0 or is_ahead(policies):
            stage += 1
            call("PATCH", body={"params": {"follow": FOLLOW[stage]}})
    sys.exit("The learner did not prove itself, so the editor keeps the top story.")


if __name__ == "__main__":
    asked = sys.argv[1] if sys.argv[1:] else "1000"
    if not asked.isdecimal() or int(asked) < ROUNDS_AN_HOUR:
        sys.exit(f"usage: news.py [VISITS_AN_HOUR], from {ROUNDS_AN_HOUR} up")
    try:
        main(int(asked))
    except OSError as error:
        sys.exit(f"cannot reach the daemon: {error}")
