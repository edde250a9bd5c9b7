"""schema/openapi.yaml against the daemon's routes and its real replies."""

import re
from urllib.parse import urlencode

import jsonschema
import pytest
import yaml

import qwarden
from harness.command import ROOT
from harness.daemon import Connection

SPEC = yaml.safe_load((ROOT / "schema/openapi.yaml").read_text())
OPERATIONS = {(method.upper(), path): operation for path, methods in SPEC["paths"].items()
              for method, operation in methods.items()}
BLOCKED = {"verdict": "blocked", "reason": "ReqNodeNotAvail", "evidence": "n1 is down."}


def resolve(node):
    """Replaces each $ref, and merges each allOf into the schema that has it."""
    if isinstance(node, list):
        return [resolve(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        target = SPEC
        for step in node["$ref"].split("/")[1:]:
            target = target[step]
        return resolve(target)
    node = {key: resolve(value) for key, value in node.items()}
    for part in node.pop("allOf", []):
        node = part | node | {"properties": part["properties"] | node.get("properties", {}),
                              "required": part.get("required", []) + node.get("required", [])}
    return node


def closed(node):
    """The schema, with a member that it does not list made a fault."""
    if isinstance(node, list):
        return [closed(item) for item in node]
    if not isinstance(node, dict):
        return node
    shut = {"additionalProperties": False} if "properties" in node else {}
    return shut | {key: closed(value) for key, value in node.items()}


def check(value, content):
    jsonschema.Draft202012Validator(closed(content["schema"])).validate(value)


def members(name):
    return set(resolve(SPEC["components"]["schemas"][name])["properties"])


def inputs(operation):
    operation = resolve(operation)
    body = operation.get("requestBody", {}).get("content", {}).get("application/json")
    return {parameter["name"] for parameter in operation.get("parameters", [])
            if parameter["in"] == "query"} | set(body["schema"]["properties"] if body else ())


def test_it_lists_every_route_and_parameter_of_the_daemon():
    source = "".join(file.read_text() for file in (ROOT / "daemon").rglob("*.c"))
    routes = re.findall(r'\{"([A-Z]+)",\s*"(/.*?)",\s*FOR_\w+,\s*(\w+)(\(.*?\))?', source, re.S)
    listed = {(method, path.partition("{")[0]): operation
              for (method, path), operation in OPERATIONS.items()}
    assert {route[:2] for route in routes} == set(listed)
    for method, path, kind, names in routes:
        if kind.endswith("PARAMS"):
            assert inputs(listed[method, path]) == set(re.findall(r'"(\w+)"', names)), path


def test_it_lists_the_keys_of_a_watch(daemon, fake):
    flags = daemon(fake.stanza()).cli("--complete", "watch").stdout.split()
    own = {"cluster", "label", "list", "socket", "server", "json", "help"}
    assert {flag[2:].replace("-", "_") for flag in flags} - own == members("Keys")


@pytest.mark.parametrize("name", ["Job", "Explained", "Action", "Event"])
def test_the_python_types_follow_it(name):
    assert set(getattr(qwarden, name).__annotations__) == members(name) - (
        {"history", "fatal_lines"} if name == "Action" else set())


def test_real_replies_match_it(daemon, fake):
    warden = daemon(fake.stanza(), {"max_blocked": "0.2s", "action": "cancel", "max_actions": 1,
                                    "max_pending": "1d"})
    done = set()

    def call(method, path, body=None, status=200, at=None, **query):
        operation = resolve(OPERATIONS[method, path])
        if body and status == 200:
            check(body, operation["requestBody"]["content"]["application/json"])
        content = operation["responses"]["200" if status == 200 else "default"]["content"]
        done.add((method, path))
        if not any("json" in kind for kind in content):
            connection = Connection(warden.socket)
            connection.request(method, f"{path}?{urlencode(query)}")
            reply = connection.getresponse()
            assert (reply.status, reply.headers.get_content_type()) == (status, *content)
            return connection.close()
        got, reply = warden.call(method, at or path[len("/v1/"):], body, **query)
        assert got == status, reply
        for value in reply if isinstance(reply, list) else [reply]:
            check(value, content["application/x-ndjson" if value is not reply
                                 else "application/json"])
        return reply

    fake.put("1", **BLOCKED)
    warden.until_action("1", "done")
    fake.put("2", "3", **BLOCKED)
    fake.put("4", state="running", started=1700000100, nodes="n[1-2]", node_count=2, account="a",
             qos="q", workdir="/w", time_limit=60, native_state="R", detail="d", reason=None)
    fake.put("5_1", group="5", task=1, state="failed", exit_code=1, ended=1700000200)
    fake.put("5_[]", group="5", tasks="2-9")
    warden.until_action("3", "withheld")

    assert call("POST", "/v1/watches", {"id": ["4", 99], "max_silence": "1h", "fatal_output": "x",
                                        "labels": {"a": "b"}})["watches"]
    assert call("GET", "/v1/watches")["watches"]
    assert call("POST", "/v1/exemptions", {"id": "4", "note": "why"})["exempted"]
    assert call("GET", "/v1/jobs", id="1,2,4,5,98,99")["missing"]
    for job_id in ("1", "2", "4", "5", "99"):
        call("GET", "/v1/jobs/{cluster}/{id}", at=f"jobs/-/{job_id}")
    assert call("GET", "/v1/actions")["actions"] and call("GET", "/v1/actions", id="1")["actions"]
    assert call("GET", "/v1/wait", id="1")["done"]
    assert not call("GET", "/v1/wait", id="4,5,98", seen=0)["done"]
    assert call("GET", "/v1/events", after=0, follow=0)
    assert call("GET", "/v1/upcoming")["upcoming"]
    assert call("POST", "/v1/pause", {"for": "1h", "note": "why"})["pauses"]
    assert call("GET", "/v1/health")["breakers"]
    assert call("POST", "/v1/doctor", {"cluster": "test"})["checks"]
    call("GET", "/metrics")
    assert call("POST", "/v1/resume", {})["backlog"]
    assert call("GET", "/v1/stats")["reasons"]
    assert call("POST", "/v1/replay", {"config": warden.file.read_text()})["breakers"]
    assert call("GET", "/v1/summary")["actions"]
    assert call("GET", "/v1/runs", id="1,4")["jobs"] and call("GET", "/v1/nodes")["thin"]
    call("GET", "/v1/backup")
    assert call("DELETE", "/v1/exemptions", id="4")["removed"]
    assert call("DELETE", "/v1/watches", id="4")["removed"]

    call("GET", "/v1/jobs", status=400, colour="red")
    call("GET", "/v1/jobs/{cluster}/{id}", status=404, at="jobs/test/98")
    call("POST", "/v1/resume", {"release": 1}, status=409)
    call("GET", "/v1/events", status=410, after=10**9)
    assert done == set(OPERATIONS)
