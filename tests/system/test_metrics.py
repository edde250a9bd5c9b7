"""/metrics and the example alert rules, against Prometheus's own checker."""

import http.client
import json
import re
import subprocess
from contextlib import closing

import yaml

from harness.command import ROOT
from harness.service import BLOCKED, metric, metrics_page
from harness.slurm_host import until

pytest_plugins = ["harness.service_fixtures"]

RULES = ROOT / "systemd/alerts.yml"


def promtool(*args, text=None):
    result = subprocess.run(["promtool", *args], input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_figures_follow_the_queue(daemon, fake, hook):
    odd = 'a "b"\\\n'
    fake.put("70001", "70002", user="nobody", **BLOCKED)
    fake.put("70003", reason="nid[001-999] are down")
    fake.put("70004", state="running", nodes="nid7")
    fake.put("70005", state="completed")
    warden = daemon(fake.stanza(), {"name": odd, "max_blocked": "0.2s", "action": "cancel",
                                    "max_actions": 1}, notify=[hook.entry()])
    warden.until_action("70002", "withheld")
    until("the notices", lambda: metric(warden, "notices_waiting") == 0)
    warden.post("pause")
    for value, name, labels in [
            (3, "jobs", {"state": "pending"}), (4, "jobs", {}),
            (2, "pending_jobs", {"verdict": "blocked"}), (0, "pending_jobs", {"verdict": "doomed"}),
            (2, "pending_reason_jobs", {"reason": "ReqNodeNotAvail"}),
            (1, "pending_reason_jobs", {"reason": "other"}),
            (2, "actions_total", {"outcome": "withheld"}),
            (0, "actions_total", {"outcome": "done"}),
            (1, "breaker_tripped", {"cluster": "test"}), (1, "cluster_paused", {}),
            (len(hook.messages), "messages_total", {"channel": "webhook"})]:
        assert metric(warden, name, **labels) == value, (name, labels)
    page = metrics_page(warden)
    promtool("check", "metrics", text=page)
    assert not re.search('nobody|nid|"7000', page)

    names = set(re.findall(r"^# TYPE (\w+)", page, re.M))
    assert set(re.findall(r"qwarden_\w+", RULES.read_text())) <= names
    assert set(re.findall(r"qwarden_\w+", (ROOT / "docs/metrics.md").read_text())) == names

    fake.set(poll="error")
    assert not warden.reload("[")
    until("a failed poll", lambda: warden.cluster()["error"])
    assert metric(warden, "cluster_stale") == metric(warden, "reload_refused") == 1


def test_the_open_port_serves_the_metrics_and_nothing_else(daemon, fake, host):
    port = host.port()
    fake.put("1")
    warden = daemon(fake.stanza(), metrics={"listen": f"127.0.0.1:{port}"})
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        def ask(method, target):
            connection.request(method, target)
            reply = connection.getresponse()
            return reply.status, reply.read().decode()

        status, page = ask("GET", "/metrics")
        assert status == 200 and 'qwarden_jobs{cluster="test",state="pending"} 1\n' in page
        for method, target in [("GET", "/v1/jobs"), ("POST", "/v1/pause"), ("GET", "/"),
                               ("GET", "/metrics/../v1/jobs"), ("GET", "//metrics/v1/jobs")]:
            assert ask(method, target)[0] == 404
        assert ask("POST", "/metrics")[0] == 405
    assert warden.get("health")["pauses"] == []


def test_each_rule_fires_on_its_fault_and_not_before(tmp_path):
    promtool("check", "rules", RULES)
    series = {
        "QwardenDown": ('up{job="qwarden"}', "1x10 0x2000"),
        "QwardenClusterStale": ("qwarden_cluster_stale", "0x10 1x2000"),
        "QwardenDatabaseFailing": ("qwarden_database_failing", "0x10 1x2000"),
        "QwardenBreakerTripped": ("qwarden_breaker_tripped", "0x10 1x2000"),
        "QwardenActionsFailing": ('qwarden_actions_total{outcome="failed"}', "0x1990 1x20"),
        "QwardenJobsBlocked": ('qwarden_pending_jobs{verdict="blocked"}', "3x10 50x2000"),
        "QwardenNoticesStuck": ("qwarden_notice_readers_failing", "0x10 1x2000"),
        "QwardenReloadRefused": ("qwarden_reload_refused", "0x10 1x2000"),
        "QwardenLeftPaused": ("qwarden_cluster_paused", "0x10 1x2000"),
    }
    assert set(series) == {rule["alert"] for rule in
                           yaml.safe_load(RULES.read_text())["groups"][0]["rules"]}
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [{
        "interval": "1m", "input_series": [{"series": name, "values": values}],
        "promql_expr_test": [
            {"expr": "ALERTS", "eval_time": "9m", "exp_samples": []},
            {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "2000m",
             "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}]}],
    } for alert, (name, values) in series.items()]}))
    promtool("test", "rules", tmp_path / "test.yml")
