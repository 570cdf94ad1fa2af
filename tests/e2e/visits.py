"""A small site for the tests of choice: each country has one topic that it likes."""

import random

LIKES = {"NO": "ski", "BR": "surf"}
ARTICLES = [{"id": f"a{i}", "x": {"topic": topic}}
            for i, topic in enumerate(["ski", "surf", "tax", "tax"])]
TOPICS = {article["id"]: article["x"]["topic"] for article in ARTICLES}


def chance(x, choice):
    return 0.8 if TOPICS[choice] == LIKES[x["country"]] else 0.1


def context(rng):
    return {"country": rng.choice(sorted(LIKES)), "noise": rng.randrange(3)}


def log(count, seed=0, **more):
    """The decisions of a system that picks at random."""
    rng = random.Random(seed)
    decisions = []
    for i in range(count):
        x, choice = context(rng), rng.choice(sorted(TOPICS))
        decisions.append({"id": f"log{seed}-{i}", "x": x, "candidates": ARTICLES, "choice": choice,
                          "probability": 0.25, "reward": int(rng.random() < chance(x, choice)),
                          **more})
    return decisions


def serve(learner, rounds, size=50, seed=0, **more):
    """Chooses for `size` visits at a time, and rewards them."""
    rng = random.Random(seed)
    for _ in range(rounds):
        offers = [{"x": context(rng), "candidates": ARTICLES, **more} for _ in range(size)]
        learner.post("/reward", [
            {"id": made["id"], "reward": int(rng.random() < chance(offer["x"], made["choice"]))}
            for offer, made in zip(offers, learner.post("/choose", offers))])


def holds(estimate, truth):
    return estimate["low"] <= truth <= estimate["high"]
