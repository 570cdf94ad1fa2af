"""What a node asks of its database: the schema, the views, the password and a pooler."""

import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from clusters import EXAMPLE, LINEAR, Cluster, Insistent, keyed, run_coppiced
from harness import sql
from postgres import DATABASE, ROLE, account, hand_over
from relay import Port
from specimens import specimens
from watch import wait_until

VIEWS = ["utility_traces", "expert_shares", "metric_history", "reward_history", "events",
         "replacements"]


def relations(cluster):
    return cluster.rows("SELECT relname, oid FROM pg_class"
                        f" WHERE relnamespace = '{cluster.schema}'::regnamespace ORDER BY 1")


def test_nodes_that_start_together_migrate_once(cluster):
    for node in cluster.start(4, lease=2):
        assert " error " not in node.log
    assert cluster.count("slots") == 1024


def test_a_newer_schema_is_refused_and_left_alone(cluster, postgres):
    assert cluster.start(1)[0].stop() == 0
    cluster.run("UPDATE coppice_version SET version = version + 1")
    before = relations(cluster)
    run = run_coppiced(postgres, "--db", cluster.uri)
    assert run.returncode == 1 and "newer" in run.stdout, run.stdout
    assert relations(cluster) == before and cluster.count("nodes") == 0


def test_another_programs_schema_is_refused_and_left_alone(cluster, postgres):
    cluster.run("CREATE TABLE learners (pupil text); INSERT INTO learners VALUES ('Ada')")
    before = relations(cluster)
    run = run_coppiced(postgres, "--db", cluster.uri)
    assert run.returncode == 1 and "listening" not in run.stdout, run.stdout
    assert relations(cluster) == before and cluster.rows("TABLE learners") == [("Ada",)]


def test_two_schemas_of_one_database_are_two_clusters(cluster, postgres):
    with Cluster(postgres) as second:
        learners = [each.start(1)[0].learner("same") for each in (cluster, second)]
        for count, learner in enumerate(learners, 1):
            learner.create(LINEAR).learn([EXAMPLE] * count)
        assert [learner.get()["step"] for learner in learners] == [1, 2]


def comparable(rows):
    """Checkpoints lose their ids, since automatic ones take some, as time decides."""
    return sorted(([re.sub(r"checkpoint \d+", "checkpoint", each) if isinstance(each, str) else each
                    for each in row] for row in rows),
                  key=lambda row: [(each is None, each) for each in row])


def test_the_views_are_those_of_sqlite(cluster, daemon):
    node, = cluster.start(1)
    for client in node, daemon:
        for learner in specimens(daemon):
            client.call("PUT", learner.path, learner.definition)
            rng = random.Random(1)
            lessons = (learner.lessons(rng, 300) if learner.task != "control"
                       else [call for _ in range(4) for call in learner.lessons(rng, 4)])
            for route, body in lessons:
                client.call("POST", f"{learner.path}/{route}", body)
            client.call("POST", learner.path + "/checkpoints")  # its copies must not show
            client.call("PATCH", learner.path, {"params": {"metrics_window": 30}})
        client.call("DELETE", "/v1/learners/linear-regression")
    for view in VIEWS:
        columns = [row[1] for row in sql(daemon.db, f"PRAGMA table_info({view})")]
        assert columns == [name for name, in cluster.rows(
            f"SELECT attname FROM pg_attribute WHERE attrelid = '{view}'::regclass AND attnum > 0"
            " ORDER BY attnum")]
        kept = ", ".join(f'"{name}"' for name in columns if name not in ("time", "id"))
        query = f"SELECT {kept} FROM {view}"
        assert comparable(cluster.rows(query)) == comparable(sql(daemon.db, query)) != [], view


@pytest.mark.parametrize("form", ["{user}:{password}@{place}",
                                  "{user}@{place}&password={password}"])
def test_a_password_is_in_no_log_reply_or_process_list(cluster, postgres, form):
    uri = "postgres://" + form.format(user=ROLE, password=postgres.password,
                                      place=cluster.uri.partition("@")[2])
    node, = cluster.start(1, uri=uri, env={}, lease=1)
    learner = node.own_learner()
    seen = [Path(f"/proc/{node.process.pid}/cmdline").read_bytes()]
    postgres.run(f"ALTER ROLE {ROLE} NOLOGIN; SELECT pg_terminate_backend(pid)"
                 f" FROM pg_stat_activity WHERE usename = '{ROLE}'", "postgres")
    try:
        seen.append(node.request("POST", learner.path + "/update", EXAMPLE).body)
        wait_until(lambda: not node.is_ready())
        seen += [node.request("GET", path).body for path in (
            "/readyz", "/healthz", "/metrics", "/v1/cluster", "/v1/learners", learner.path)]
    finally:
        postgres.run(f"ALTER ROLE {ROLE} LOGIN", "postgres")
    assert node.stop() == 0
    assert b"--db" in seen[0]
    assert not [text for text in [*seen, node.log.encode()] if postgres.password.encode() in text]


# With hostaddr, a piece of the password that is taken for a host is not looked up.
@pytest.mark.parametrize("form", [
    "postgresql://coppice:SECRET@{server}/coppice",
    "postgresql://coppice:SECRET@{closed}/coppice",
    "postgresql://coppice@{server}/coppice?password=SECRET&bogus=1",
    "postgresql://coppice@{server}/coppice?password=SECRET=1",
    "postgresql://coppice@{server}/coppice?pass%77ord=SECRET%zz",
    "postgresql://coppice:SECRET%zz@{server}/coppice",
    "postgresql://coppice:SECRET%00@{server}/coppice",
    "postgresql://coppice:SECRET@[{server}/coppice",
    "postgresql://coppice:SECRET@127.0.0.1:port/coppice",
    "postgresql://coppice:my@SECRET@{server}/coppice?hostaddr=127.0.0.1",
    "postgresql://coppice:SECRET/x@{server}/coppice?hostaddr=127.0.0.1",
    "postgresql://coppice@{server}/coppice&password=SECRET",
    "postgresql://?password=SECRET@{server}",
    "postgresql:/coppice:SECRET@{server}/coppice",
    "postgresql+psycopg://coppice:SECRET@{server}/coppice"])
def test_a_failed_start_does_not_repeat_the_password(postgres, tmp_path, form):
    closed = Port()
    uri = form.format(server=f"127.0.0.1:{postgres.primary.port.number}",
                      closed=f"127.0.0.1:{closed.number}")
    for run in (run_coppiced(postgres, "--db", uri), run_coppiced(postgres, f"--bd={uri}"),
                run_coppiced(postgres, uri), run_coppiced(postgres, COPPICE_DB=uri),
                run_coppiced(postgres, "--db", uri, "--copy-to", tmp_path / "copy.db")):
        assert run.returncode in (1, 2) and run.stdout, run.stdout
        assert "SECRET" not in run.stdout, run.args
    closed.release()


@pytest.fixture
def pooler(cluster, postgres):
    """The URI of a PgBouncer in session mode, which leads to the cluster's schema."""
    port = Port()
    users = hand_over(postgres.secret_file("users", f'"{ROLE}" "{postgres.password}"\n'))
    settings = hand_over(postgres.secret_file("pgbouncer.ini", f"""
[databases]
{DATABASE} = host=127.0.0.1 port={postgres.primary.port.number}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port.number}
unix_socket_dir =
pool_mode = session
auth_type = scram-sha-256
auth_file = {users}
"""))
    postgres.run(f"ALTER ROLE {ROLE} SET search_path = {cluster.schema}")  # it passes no options
    program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
    with subprocess.Popen([program, settings], stderr=subprocess.PIPE, text=True, cwd="/",
                          **account()) as process:
        try:
            assert any("process up" in line for line in process.stderr)
            yield postgres.uri([port.number])
        finally:
            process.kill()
            postgres.run(f"ALTER ROLE {ROLE} RESET search_path")
            users.unlink()
            settings.unlink()
            port.release()


def test_nodes_work_through_pgbouncer(cluster, pooler):
    first, second = cluster.start(2, uri=pooler, lease=1)
    learner = first.own_learner()
    call = "POST", learner.path + "/update", EXAMPLE
    assert Insistent(second.port).call(*call, keyed("a"))["step"] == 1
    first.stop(signal.SIGKILL)
    first.start()  # it is handed the sessions of its earlier self
    assert Insistent(first.port).call(*call, keyed("b"))["step"] == 2
    assert cluster.count("replies") == 2
