"""What the dashboard's tests share."""

import contextlib
import shutil
import socket
import subprocess
import tempfile

from harness import rows

MARKUP = "<img src=x onerror=alert(1)><b>&amp;"

OUT_OF_SIGHT = """return [...document.querySelectorAll("main :is(button, input, select)")]
    .filter((n) => n.checkVisibility() && n.getBoundingClientRect().right > innerWidth)
    .map((n) => n.outerHTML)"""

PROXY = """defaults
    mode http
    timeout connect 60s
    timeout client 60s
    timeout server 60s
listen prefixed
    bind fd@{listener}
    http-request deny unless {{ path_beg /tools/coppice/ }}
    http-request replace-path /tools/coppice(/.*) \\1
    server daemon 127.0.0.1:{port}
"""


@contextlib.contextmanager
def behind_prefix(daemon):
    """Gives the dashboard's URL under a real HAProxy, which refuses every other path."""
    with socket.create_server(("127.0.0.1", 0)) as listener, \
            tempfile.NamedTemporaryFile("w") as settings:
        print(PROXY.format(listener=listener.fileno(), port=daemon.port), file=settings, flush=True)
        with subprocess.Popen([shutil.which("haproxy") or "/usr/sbin/haproxy", "-db", "-n", "200",
                               "-f", settings.name], pass_fds=[listener.fileno()]) as proxy:
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}/tools/coppice/"
            finally:
                proxy.terminate()


def play(learner, episodes):
    for episode in range(episodes):
        action = learner.act(episode="e", x={"side": episode % 2})["action"]
        learner.act(episode="e", reward=int(action == "left"), terminated=True)


def trained(create, task, algorithm="adaptive", count=400, **params):
    if task == "control":
        learner = create(task, algorithm=algorithm, actions=["left", "right"],
                         params={"trace_every": 10})
        play(learner, 30)
    else:
        learner = create(task, algorithm=algorithm, params=params)
        learner.learn(rows(task, count))
    return learner
