"""qwardend --check: its warnings, and files as people paste them."""

import json

import pytest

from harness.service import check


def policies(*entries):
    return "policies:\n" + "".join(
        f"- {json.dumps({'name': f'p{n}', **entry})}\n" for n, entry in enumerate(entries, 1))


def limit(**match):
    return {"max_blocked": "1h", **({"match": match} if match else {})}


def ignore(**match):
    return {"action": "ignore", **({"match": match} if match else {})}


@pytest.mark.parametrize("first, second", [
    (limit(), limit(user="ci")),
    (limit(user="*"), limit()),
    (limit(user=["a", "ci"]), limit(user="ci", queue="debug")),
    (limit(name="rfm_*"), limit(name=["rfm_gpu_*", "rfm_?", "rfm_1"])),
    (limit(name="job[12]"), limit(name=["job[12]", "job1"])),
    ({"max_blocked": "none"}, limit(user="ci")),
])
def test_a_shadowed_rule_is_named(tmp_path, first, second):
    result = check(tmp_path, policies(first, second | {"max_doomed": "1h"}))
    assert result.returncode == 0 and "is valid" in result.stdout
    assert (":4: policy p2 is shadowed: policy p1 decides max_blocked first" in result.stderr
            and "above policy p1, on line 3" in result.stderr)


@pytest.mark.parametrize("first, second", [
    (limit(user="ci"), limit()),
    (limit(user="ci"), limit(user=["ci", "alice"])),
    (limit(user="ci", queue="debug"), limit(user="ci")),
    (limit(name="rfm_?"), limit(name="rfm_*")),
    (limit(name="*]"), limit(name="job[12]")),
    (limit(cluster="a"), limit(cluster="b")),
    (limit() | {"action": "cancel"}, {"max_doomed": "1h", "action": "cancel"}),
    (ignore(user="root"), limit()),
    (limit(user="ci"), ignore()),
    ({"progress": "step"}, ignore(user="root")),
])
def test_a_policy_that_can_apply_is_not(tmp_path, first, second):
    result = check(tmp_path, policies(first, second))
    assert (result.returncode, result.stderr) == (0, "")


def test_a_policy_behind_an_ignore(tmp_path):
    said = check(tmp_path, policies(ignore(user="c*"), limit(user="ci"))).stderr
    assert "policy p2 never applies: policy p1 ignores all of its jobs" in said


def test_an_exception_that_comes_too_late(tmp_path):
    said = check(tmp_path, policies(limit() | {"action": "cancel"}, ignore(user="root"))).stderr
    assert "policy p2 does not shield its jobs from max_blocked of policy p1" in said


def test_a_secret_that_everyone_can_read(tmp_path):
    text = "notify: [{webhook: 'http://localhost/hook'}]"
    assert "everyone may read it" in check(tmp_path, text, 0o644).stderr
    assert check(tmp_path, text, 0o640).stderr == check(tmp_path, "", 0o644).stderr == ""


@pytest.mark.parametrize("text, words", [
    ("keep:\u00a090d\nadmins: a", ":2: this line has a no-break space"),
    ("# a\u00a0b\npolicies:\n\u00a0 - name: a\n    max_doomed: 1h", ":4: this line has a no-break"),
    ("```\n", ":2: this line is a Markdown fence"),
    ("policies:\n- name: a\n  max_blocked:\n", ":4: max_blocked needs a value"),
    ("remote: 127.0.0.1:7743", ":2: remote needs 'key: value' lines"),
    ("remote: {munge_socket: /a}", ":2: remote needs 'listen'"),
    ("metrics: {listen: 'localhost:7744'}", ":2: metrics needs 'listen' with a numeric address"),
    ("metrics: {listen: '127.0.0.1:99999'}", ":2: metrics needs 'listen'"),
    ("metrics: {listen: 7744}", ":2: metrics needs 'listen'"),
])
def test_a_fault_is_named(tmp_path, text, words):
    result = check(tmp_path, text)
    assert result.returncode == 1 and words in result.stderr


def test_words_may_be_in_any_case(tmp_path):
    policy = {"name": "ü" * 100, "max_silence": "1h", "action": "Cancel", "signal": "sigusr1"}
    assert check(tmp_path, policies(policy)).returncode == 0
