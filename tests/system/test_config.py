"""qwardend --check, and what a reload does."""

import subprocess

import pytest

from harness.daemon import QWARDEND

GOOD = """\
admins: [alice, "@hpc"]
clusters:
  cori:
    plugin: slurm
    poll: 30s
policies:
  - name: tests
    match: {user: [ci], name: ["rfm_*"]}
    max_blocked: 30m
    transient_reasons:
      - PartitionDown
      - BadConstraints
    action: cancel
"""


@pytest.fixture
def check(tmp_path):
    def run(text):
        file = tmp_path / "q.yaml"
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        done = subprocess.run([QWARDEND, "--check", "--config", file], capture_output=True,
                              text=True, timeout=60)
        assert done.returncode == (1 if "error" in done.stderr else 0), done
        return done.stderr if done.returncode else ""

    return run


@pytest.mark.parametrize("old, new, line, words", [
    ("match:", "macth:", 8, "did you mean 'match'"),
    ("user:", "users:", 8, "did you mean 'user'"),
    ("max_blocked", "max-blocked", 9, "did you mean 'max_blocked'"),
    ("policies", "policys", 6, "did you mean 'policies'"),
    ("poll:", "pol:", 5, "did you mean 'poll'"),
    ("plugin:", "plugn:", 4, "did you mean 'plugin'"),
    ("plugin: slurm", "plugin: slrum", 4, "did you mean 'slurm'"),
    ("BadConstraints", "BadConstraint", 12, "did you mean 'BadConstraints'"),
    ("cancel", "cancle", 13, "did you mean 'cancel'"),
    ("30m", "30", 9, "needs a unit"),
    ("30m", "30 minuts", 9, "did you mean 'minute"),
    ("30m", "30:00", 9, "HH:MM:SS"),
    ("30m", "1M", 9, "minutes or months"),
    ("30m", "1,5h", 9, "1,5h"),
    ("30m", "0s", 9, "write none"),
    ("30m", "", 9, "max_blocked"),
    ("    action: cancel", "    max_blocked: 1h", 13, "first stands on line 9"),
    ('{user: [ci], name: ["rfm_*"]}', "", 8, "match needs keys"),
    ('{user: [ci], name: ["rfm_*"]}', "{}", 8, "match needs keys"),
    ('{user: [ci], name: ["rfm_*"]}', "\n    user: ci", 8, "indented below it"),
    ('{user: [ci], name: ["rfm_*"]}', "\n      user: ci, bob", 9, "write a list"),
    ("[ci]", "[]", 8, "at least one"),
    ("[ci]", '["@hpc"]', 8, "not groups"),
    ("[ci]", "!root x", 8, "cannot be negated"),
    ('"rfm_*"', "\u201crfm_*\u201d", 8, "curly quote"),
    ("user: [ci]", "cluster: corri", 8, "did you mean 'cori'"),
    ('"@hpc"', "@hpc", 1, "quotes"),
    ("    poll", "\tpoll", 5, "not tabs"),
    ("    max_blocked: 30m", "  - max_blocked: 30m", 7, "sets nothing"),
    ("    max_blocked: 30m\n", "", 7, "which has none"),
    ("policies:", "---\npolicies:", 6, "second document"),
    ("action: cancel", "action: requeue", 7, "cannot be requeued"),
    ("action: cancel", "action: ignore", 7, "no effect"),
    ("action: cancel", "fatal_output: 'a('", 13, "wrong at character"),
    ("action: cancel", "fatal_output: 'error|'", 13, "even an empty line"),
    ("action: cancel", "blocked_reasons: PartitionDown", 7, "both transient and blocked"),
    ("action: cancel", "action: cancel\n  - {name: tests, max_doomed: 1h}", 14, "'tests' too"),
    ("[alice, \"@hpc\"]", "[" * 100000, 1, "nested too deeply"),
    ("[alice, \"@hpc\"]", "&a [*a]", 1, "nested too deeply"),
], ids=lambda value: str(value)[:24])
def test_a_fault_is_named_with_its_line(check, old, new, line, words):
    assert old in GOOD
    error = check(GOOD.replace(old, new))
    assert f"q.yaml:{line}: " in error and words in error


@pytest.mark.parametrize("text", [
    GOOD, GOOD.replace("\n", "\r\n").encode("utf-8-sig"),
    GOOD.replace("\n", "\r\n").encode("utf-16"),
    GOOD.replace("[ci]", "ci"), f"---\n{GOOD}...\n", GOOD.rstrip(), GOOD.replace("\n", "  \n"),
    GOOD.replace("30m", "0-00:30:00"), GOOD.replace("30m", "30 minutes"),
], ids=range(9))
def test_other_ways_of_saving_it_mean_the_same(daemon, fake, text):
    fake.put("1", user="daemon", name="rfm_x")
    fake.put("2", user="daemon")
    fake.put("3", name="rfm_x")
    warden = daemon(fake.stanza())
    stanza = fake.stanza()
    encoding = "utf-16" if text[:2] == b"\xff\xfe" else "utf-8"
    text = text.decode(encoding) if isinstance(text, bytes) else text
    text = (text.replace("admins:", f"socket: {warden.socket}\ndatabase: qwarden.db\nadmins:")
            .replace("slurm", f"{stanza['plugin']}\n    file: {stanza['file']}")
            .replace("BadConstraints", "Licenses").replace("cori", "test")
            .replace("user: [ci]", "user: [daemon]").replace("user: ci", "user: daemon"))
    assert warden.reload(text.encode(encoding)), warden.log
    limits = [[rule["limit"] for rule in warden.why(job)["rules"]] for job in "123"]
    assert limits == [[1800], [], []]


def test_a_file_that_cannot_be_read_says_why(check):
    assert "q.yaml:2: " in (error := check(b"\n# caf\xe9\n" + GOOD.encode())) and "UTF-8" in error
    assert "empty" in check("# nothing\n")
    assert "larger than 1 MiB" in check(GOOD + "#" * 2 ** 20)
    assert "cannot run /no/such" in check(GOOD.replace("slurm", "/no/such"))


def test_a_bad_reload_keeps_the_old_configuration(daemon, fake):
    fake.put("1")
    warden = daemon(fake.stanza(), {"max_pending": "1h"})
    assert not warden.reload("clusters: [")
    assert "qwarden.yaml:" in warden.get("health")["config_error"]
    warden.config["database"] += "2"
    assert not warden.reload()
    assert warden.why("1")["rules"][0]["limit"] == 3600
    warden.polls()


def test_a_reload_changes_policies_and_clusters_and_keeps_the_clocks(daemon, fake, tmp_path):
    fake.put("1", reason="Licenses")
    warden = daemon(fake.stanza())
    warden.polls(5)
    [plugin] = warden.children()
    other = type(fake)(tmp_path, "other")
    other.put("2")
    warden.config["clusters"]["other"] = other.stanza()
    warden.config["policies"] = [{"name": "p", "max_blocked": "1h", "blocked_reasons": "Licenses"}]
    assert warden.reload()
    assert warden.why("1")["rules"][0]["elapsed"] > 0.4
    assert warden.job("1")["verdict"] == "queued"
    warden.until_job("2", cluster="other")
    assert plugin in warden.children()

    del warden.config["clusters"]["test"]
    assert warden.reload()
    assert [cluster["name"] for cluster in warden.get("health")["clusters"]] == ["other"]
    assert warden.job("1")["stale"]
    warden.config["clusters"]["test"] = fake.stanza()
    assert warden.reload()
    warden.until_job("1", stale=False, state="pending")
