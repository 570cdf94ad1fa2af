"""The Kubernetes manifests and the Compose file for one node, as far as they can run without a
container: their own arguments, variables, probes and hooks, against the real daemon."""

import contextlib
import os
import re
import subprocess

import pytest
import yaml

from clusters import Insistent, keyed
from command_line import wait_until
from harness import BUILD, ROOT, Client, rows

from daemon import environment
from postgres import DATABASE, ROLE
from relay import LOOPBACK, Port

DEPLOY = ROOT / "scripts" / "deploy"
DOCKERFILE = (ROOT / "Dockerfile").read_text()
IMAGE_ENV = dict(pair.split("=") for pair in re.search(r"^ENV (.*)", DOCKERFILE, re.M)[1].split())
TOKEN = "a-token-for-these-tests-alone"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
LEARNER = "/v1/learners/shop"


def objects(name):
    return {each["kind"]: each
            for each in yaml.safe_load_all((DEPLOY / "kubernetes" / name).read_text())}


def template_of(found):
    return (found.get("Deployment") or found["StatefulSet"])["spec"]["template"]


class Container:
    """Its mounts are folders under `root`, and its port is a free one on loopback."""

    def __init__(self, root, mounts, args, variables):
        self.root, self.mounts, self.port = root, mounts, Port()
        for mount in mounts:
            (root / mount[1:]).mkdir(parents=True, exist_ok=True)
        self.env = {name: self.local(value) for name, value in {**IMAGE_ENV, **variables}.items()}
        self.args = [re.sub(r"\$\((\w+)\)", lambda found: self.env[found[1]], self.local(word))
                     for word in args]

    def local(self, text):
        if text.startswith("/"):
            assert text.startswith(tuple(self.mounts)), f"{text} is on the read-only root"
            return f"{self.root}{text}"
        return text.replace("0.0.0.0", LOOPBACK).replace(":8470", f":{self.port.number}")

    def answers(self, path):
        assert self.process.poll() is None
        with contextlib.suppress(ConnectionError):
            return Client(self.port.number).request("GET", path).status == 200

    def __enter__(self):
        self.process = subprocess.Popen(
            [ROOT / "scripts" / "install" / "coppice-entrypoint", *self.args],
            cwd=self.local("/data"),
            env=environment({**self.env, "PATH": f"{BUILD / 'daemon'}:{os.environ['PATH']}"}))
        return self

    def __exit__(self, *_):
        self.process.terminate()
        assert self.process.wait(timeout=120) == 0
        self.port.release()


class Pod(Container):
    def __init__(self, manifest, root, secret, **variables):
        pod = template_of(objects(manifest))["spec"]
        self.spec, = pod["containers"]
        mounts = {each["name"]: each["mountPath"] for each in self.spec["volumeMounts"]}
        for each in self.spec["env"]:
            assert "value" in each or each["valueFrom"]["fieldRef"]["fieldPath"] == "status.podIP"
            variables[each["name"]] = each.get("value", LOOPBACK)
        super().__init__(root, list(mounts.values()), self.spec["args"], variables)
        volume, = (each for each in pod["volumes"] if "secret" in each)
        for key, text in secret.items():
            file = root / mounts[volume["name"]][1:] / key
            file.unlink(missing_ok=True)
            file.write_text(text)
            file.chmod(volume["secret"]["defaultMode"])

    def pass_probes(self):
        for probe in "startupProbe", "readinessProbe", "livenessProbe":
            wait_until(lambda: self.answers(self.spec[probe]["httpGet"]["path"]))


def teach(client, headers):
    client.call("PUT", LEARNER, {"task": "regression", "algorithm": "linear"}, headers)
    client.call("POST", LEARNER + "/update", rows("regression", 20), {**headers, **keyed("first")})


@pytest.mark.parametrize("manifest", ["single.yaml", "cluster.yaml"])
def test_the_parts_of_a_manifest_agree(manifest):
    found = objects(manifest)
    template = template_of(found)
    container, = template["spec"]["containers"]
    flags = dict(word.split("=", 1) for word in container["args"])
    port, = container["ports"]
    assert flags["--listen"].endswith(f":{port['containerPort']}")
    assert {port["name"]} == {found["Service"]["spec"]["ports"][0]["targetPort"]} | {
        container[key]["httpGet"]["port"] for key in container if key.endswith("Probe")}
    assert found["Service"]["spec"]["selector"] == template["metadata"]["labels"]
    limit = container["resources"]["limits"]["memory"]
    assert limit == container["resources"]["requests"]["memory"]
    assert int(flags["--memory"].removesuffix("M")) == 0.75 * 1024 * int(limit.removesuffix("Gi"))
    assert "USER {runAsUser}:{runAsGroup}\n".format(
        **template["spec"]["securityContext"]) in DOCKERFILE


def test_one_pod_keeps_its_learners_on_its_volume(tmp_path):
    with Pod("single.yaml", tmp_path, {"token": TOKEN}) as pod:
        pod.pass_probes()
        assert Client(pod.port.number).request("GET", "/v1/learners").status == 401
        teach(Client(pod.port.number), BEARER)
    with Pod("single.yaml", tmp_path, {"token": TOKEN}) as pod:
        pod.pass_probes()
        assert Client(pod.port.number).call("GET", LEARNER, None, BEARER)["step"] == 20


def test_pods_form_a_cluster_and_one_drains(cluster, tmp_path):
    postgres = cluster.postgres
    secret = {"token": TOKEN, "pg_service.conf": (
        f"[coppice]\nhost={LOOPBACK}\nport={postgres.primary.port.number}\ndbname={DATABASE}\n"
        f"user={ROLE}\npassword={postgres.password}\noptions=-csearch_path={cluster.schema}\n")}
    # Were the service file not read, these would still lead to no other server.
    own = {"PGHOST": LOOPBACK, "PGPORT": str(postgres.primary.port.number)}
    with Pod("cluster.yaml", tmp_path / "a", secret, **own) as staying:
        staying.pass_probes()
        client = Insistent(staying.port.number)

        def serving():
            return {node["url"] for node in client.call("GET", "/v1/cluster", None, BEARER)["nodes"]
                    if node["slots"]}

        with Pod("cluster.yaml", tmp_path / "b", secret, **own) as leaving:
            leaving.pass_probes()
            urls = [f"http://{LOOPBACK}:{pod.port.number}" for pod in (staying, leaving)]
            wait_until(lambda: serving() == set(urls))
            with subprocess.Popen(leaving.spec["lifecycle"]["preStop"]["exec"]["command"]) as hook:
                teach(Insistent(leaving.port.number), BEARER)
            assert hook.returncode == 0
        wait_until(lambda: serving() == {urls[0]})
        assert client.call("GET", LEARNER, None, BEARER)["step"] == 20


def test_the_compose_file_for_one_node_makes_a_token_on_its_volume(tmp_path):
    service, = yaml.safe_load((DEPLOY / "compose.single.yaml").read_text())["services"].values()
    assert (DEPLOY / service["build"] / "Dockerfile").exists()
    assert service["ports"][0].split(":")[-1] == IMAGE_ENV["COPPICE_LISTEN"].split(":")[-1]
    mounts = [volume.split(":")[1] for volume in service["volumes"]]
    with Container(tmp_path, mounts, [], service.get("environment", {})) as container:
        wait_until(lambda: container.answers("/readyz"))
        token = (tmp_path / "data" / "token").read_text().strip()
        teach(Client(container.port.number), {"Authorization": f"Bearer {token}"})
