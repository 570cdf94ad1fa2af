#!/usr/bin/env python3
"""Teach a learner when a cafe is busy, one example at a time, and then ask it.

Needs only the standard library. COPPICE_URL and COPPICE_TOKEN say where the daemon is.
"""

import http.client
import json
import os
import sys
from typing import Any
from urllib.parse import urlsplit

url = urlsplit(os.environ.get("COPPICE_URL", "http://127.0.0.1:8470"))
token = os.environ.get("COPPICE_TOKEN")
headers = {"Authorization": f"Bearer {token}"} if token else {}
# One connection for all calls: opening one costs more than an update does.
connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
connection = connect(url.netloc, timeout=60)


def call(method: str, route: str, body: object) -> Any:
    path = f"{url.path.rstrip('/')}/v1/learners/cafe-python{route}"
    connection.request(method, path, json.dumps(body).encode(), headers)
    response = connection.getresponse()
    reply = json.load(response)
    if response.status >= 400:
        sys.exit(reply["detail"])
    return reply


call("PUT", "", {"task": "classification"})
for day in range(500):
    temperature, sky = day * 7 % 31, "clear" if day % 3 else "rain"
    label = "busy" if temperature > 15 and sky == "clear" else "quiet"
    call("POST", "/update", {"x": {"temperature": temperature, "sky": sky}, "y": label})

answer = call("POST", "/predict", {"x": {"temperature": 27, "sky": "clear"}})
label = answer["prediction"]
print(f"27 degrees and clear: {label} ({answer['probabilities'][label]:.2f})")
