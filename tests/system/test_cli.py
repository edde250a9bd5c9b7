"""What the command shows, against a scripted scheduler."""

import csv
import io
import json
import re
import time
import unicodedata

import pytest

from harness.command import begin, on_terminal
from harness.slurm_host import until

BLOCKED = {"verdict": "blocked", "reason": "ReqNodeNotAvail", "evidence": "n1 is down."}
CANCEL = {"max_blocked": "0.2s", "action": "cancel"}
HOSTILE = "a\nb\x1b]0;owned\x07\x9b31m\u202e%s"
SHOWN = r"a\x0ab\x1b]0;owned\x07\xc2\x9b31m\xe2\x80\xae%s"


def good(warden, *args, **run):
    done = warden.cli(*args, **run)
    assert done.returncode == 0, done.stderr
    return done.stdout


def ids(table):
    return [line.split()[0] for line in table.splitlines()[1:]]


def width(line):
    plain = re.sub(r"\x1b\[[\d;]*m", "", line)
    return sum(1 + (unicodedata.east_asian_width(letter) == "W") for letter in plain)


def test_status_lists_and_filters(daemon, fake):
    fake.put("1", name="alpha beta", **BLOCKED)
    fake.put("2", state="running", started=int(time.time()) - 5400, nodes="n[1-2]", reason=None,
             workdir="/work/a&b")
    fake.put("3", state="failed", exit_code=3, started=1700000000, ended=1700000090, reason=None)
    warden = daemon(fake.stanza())
    header, *rows = good(warden, "status", "1", "2", "3").splitlines()
    assert header.split() == "ID USER NAME STATE TIME VERDICT REASON NOTE".split()
    assert re.search(r"alpha beta +pending .* blocked +ReqNodeNotAvail +n1 is down\.$", rows[0])
    assert re.search(r"running +1h3\dm +n\[1-2\]$", rows[1])
    assert re.search(r"failed +1m30s .*exit code 3", rows[2])
    assert ids(good(warden, "status", "--state", "running, pending")) == ["1", "2"]
    assert ids(good(warden, "status", "--verdict=blocked", "--verdict=doomed")) == ["1"]
    assert ids(good(warden, "status", "--name", "alpha *")) == ["1"]
    assert ids(good(warden, "status", "--workdir", "/work/a&b")) == ["2"]
    limited = warden.cli("status", "--limit", "1")
    assert len(ids(limited.stdout)) == 1 and "there are more" in limited.stderr


@pytest.mark.parametrize("typed", [["2,1"], ["2\r\n1\r\n"], [" 2 ", "1,"], ["2;test", "--", "1"]])
def test_ids_as_people_pass_them(daemon, fake, typed):
    fake.put("1", "2", "3")
    assert ids(good(daemon(fake.stanza()), "status", *typed)) == ["2", "1"]


@pytest.mark.parametrize("typed", [".", "runs/", "./ru*", "runs/../runs/1", "link", "*/runs"])
def test_a_folder_as_people_type_it(daemon, fake, tmp_path, typed):
    (tmp_path / "runs/1").mkdir(parents=True)
    (tmp_path / "link").symlink_to("runs")
    fake.put("1", workdir=str(tmp_path.resolve() / "runs/1"))
    fake.put("2", workdir="/elsewhere")
    assert ids(good(daemon(fake.stanza()), "status", "--workdir", typed, cwd=tmp_path)) == ["1"]


def test_a_missing_job_is_bad_news(daemon, fake):
    fake.put("1")
    warden = daemon(fake.stanza())
    for args in (["status", "1", "9"], ["status", "9", "--json"], ["why", "9"], ["exempt", "9"]):
        done = warden.cli(*args)
        assert done.returncode == 1 and "no job 9" in done.stderr


def test_thousands_of_ids(daemon, fake):
    wanted = [str(number) for number in range(20000, 10000, -1)]
    fake.put(*wanted)
    assert ids(good(daemon(fake.stanza(poll="1h")), "status", *wanted)) == wanted


def test_json_is_the_reply_of_the_endpoint(daemon, fake):
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL)
    warden.until_action("1", "done")
    assert json.loads(good(warden, "--json", "status", "1")) == warden.get("jobs", id="1")
    assert json.loads(good(warden, "why", "1", "--json")) == warden.why("1")
    assert json.loads(good(warden, "history", "--json")) == warden.get("actions")


def test_several_clusters(daemon, fake):
    fake.put("1")
    warden = daemon(None, clusters={"a": fake.stanza(), "b": fake.stanza()})
    assert ids(good(warden, "status", "1")) == ["a", "b"]
    ambiguous = warden.cli("why", "1")
    assert ambiguous.returncode == 2 and "both a and b" in ambiguous.stderr
    assert "1 on b" in good(warden, "why", "1", "--cluster", "b")
    assert "1 on a" in good(warden, "why", "1;a")


def test_why_opens_with_a_sentence_and_shows_local_times(daemon, fake):
    fake.put("1", state="timeout", time_limit=7140, started=1700000060, ended=1700007200)
    fake.put("2", **BLOCKED)
    fake.put("3", **BLOCKED, name="patient")
    warden = daemon(fake.stanza(), {"match": {"name": "patient"}, "max_blocked": "2h"}, CANCEL)
    warden.until_action("2", "done")
    text = good(warden, "why", "1", env=warden.env | {"TZ": "JST-9"})
    assert text.startswith("Not qwarden: it hit its 01:59:00 limit.\n")
    assert "submitted 2023-11-15 07:13:20" in text
    text = good(warden, "why", "2")
    assert "cancel 2: done, by max_blocked of policy p2\n  n1 is down." in text
    assert re.search(r"History\n.*\n.* pending +blocked +ReqNodeNotAvail\n.* cancelled", text)
    assert re.search(r"p1 +max_blocked +\S+ +2h +report +in 1h5\dm", good(warden, "why", "3"))
    assert re.search(r"in 1h5\dm +3 .* patient +p1 +max_blocked", good(warden, "upcoming"))


def test_tables_fit_a_terminal_and_have_colour_only_there(daemon, fake):
    fake.put("1", **BLOCKED | {"evidence": "The nodes are down. " * 20}, name="名前" * 40)
    fake.put("2", **BLOCKED)
    warden = daemon(fake.stanza(), {"max_blocked": "0.1s"})
    warden.until_action("1", "reported")
    env = warden.env | {"TERM": "xterm", "NO_COLOR": "", "LC_ALL": "C"}
    for args in (["status"], ["history"], ["upcoming"], ["health"], ["why", "2"], ["--help"]):
        for columns in (80, 132):
            assert max(map(width, on_terminal(env, columns, *args).splitlines())) <= columns, args
    assert on_terminal(env, 80, "history").count("down.") == 21
    assert on_terminal(env, 132, "status").count("…") == 2
    assert "\x1b[31mblocked" in on_terminal(env, 80, "status")
    assert "\x1b" not in on_terminal(env | {"NO_COLOR": "1"}, 80, "status")
    piped = good(warden, "status")
    assert "\x1b" not in piped and "名前" * 40 in piped
    first, second = (row.partition("pending")[0] for row in piped.splitlines()[1:])
    assert width(first) == width(second)


def test_users_text_stays_plain(daemon, fake):
    fake.put("1", **BLOCKED | {"evidence": HOSTILE, "reason": HOSTILE}, name=HOSTILE,
             detail=HOSTILE, workdir="/" + HOSTILE)
    warden = daemon(fake.stanza(), {"max_blocked": "0.1s"})
    warden.until_action("1", "reported")
    for args in (["watch", "1", "--label", f"{HOSTILE}={HOSTILE}", "--progress", HOSTILE],
                 ["exempt", "1", "--note", HOSTILE]):
        good(warden, *args)
    for args in (["status"], ["why", "1"], ["history"], ["history", "--csv"], ["upcoming"],
                 ["watch", "--list"], ["pause", "--note", HOSTILE], ["health"],
                 ["events", "--after", "0", "--no-follow"], ["wait", "1", "--timeout", "0s"],
                 ["status", "--state", HOSTILE]):
        done = warden.cli(*args)
        text = done.stdout + done.stderr
        assert SHOWN in text and text.replace("\n", "").isprintable(), args


def test_csv_holds_no_formula(daemon, fake):
    names = ["=1+1", " @SUM(A1)", "+x", "-x", 'a,"b"', "a;=1+1", "\t=1", "größe"]
    for number, name in enumerate(names, 1):
        fake.put(str(number), name=name, **BLOCKED)
    warden = daemon(fake.stanza(), {"max_blocked": "0.1s"})
    until("the reports", lambda: len(warden.actions()) == len(names))
    rows = sorted(csv.DictReader(io.StringIO(good(warden, "history", "--csv"))),
                  key=lambda row: row["id"])
    assert [row["name"] for row in rows] == [
        "'=1+1", "' @SUM(A1)", "'+x", "'-x", 'a,"b"', "a;'=1+1", r"\x09=1", "größe"]
    assert (rows[0]["limit"], rows[0]["outcome"]) == ("0.1", "reported")


def test_csv_is_not_cut_where_a_table_is(daemon, fake):
    fake.put(*map(str, range(1, 1201)), **BLOCKED)
    warden = daemon(fake.stanza(), {"max_blocked": "0.1s"})
    until("the reports", lambda: len(warden.actions(limit=2000)) == 1200)
    assert "there are more" in warden.cli("history").stderr
    assert len(good(warden, "history", "--csv").splitlines()) == 1201


def test_history_since(daemon, fake):
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL)
    moment = warden.until_action("1", "done")["time"]
    for since in ("1h", "yesterday", "2020-01-31", f"@{moment}"):
        assert "max_blocked" in good(warden, "history", "--since", since)
    until("a later second", lambda: time.time() > moment + 2)
    assert good(warden, "history", "--since", "now") == ""


def test_health_says_what_is_wrong(daemon, fake):
    fake.put("1")
    warden = daemon(fake.stanza(poll="0.5s"))
    until("health", lambda: warden.cli("health").returncode == 0)
    assert re.search(r"test .* (ok|stale) +1 +0.5s +\S+ ago", warden.cli("health").stdout)
    fake.set(poll="error")
    until("the fault", lambda: "is down" in (warden.cluster()["error"] or ""))
    done = warden.cli("health")
    assert done.returncode == 1 and "Error on test: the scheduler is down" in done.stdout
    assert warden.cli("health", "--json").returncode == 1
    assert "(stale)" in good(warden, "status")


def test_the_brakes(daemon, fake):
    warden = daemon(fake.stanza(), CANCEL | {"max_actions": 1})
    assert re.match(r"Paused on all clusters by \S+ since .*, until 20.*: repairs\n",
                    good(warden, "pause", "--for", "1h", "--note", "repairs"))
    fake.put("1", "2", "3", **BLOCKED)
    warden.until_action("3", "withheld")
    assert good(warden, "exempt", "3", "--note", "ticket 88") == "Job 3 on test is exempt.\n"
    assert re.search(r"Exempt +by \S+: ticket 88", good(warden, "why", "3"))
    assert good(warden, "resume").startswith("Lifted 1 pause.\n")
    until("the breaker", lambda: warden.get("health")["breakers"])
    assert "holds back 2 actions" in warden.cli("health").stdout
    assert "--release 2" in good(warden, "resume")
    assert warden.cli("resume", "--release", "1").returncode == 2 and not fake.asked("cancel")
    assert good(warden, "resume", "--release", "2") == "Released 2 actions.\n"
    warden.until_job("2", state="cancelled")
    assert warden.job("3")["state"] == "pending"
    assert good(warden, "exempt", "3", "--remove") == "Removed 1 exemption.\n"
    assert warden.why("3")["exempt"] is None


def test_watches_merge_and_survive_a_restart(daemon, fake):
    fake.put("1")
    warden = daemon(fake.stanza())
    assert good(warden, "watch", "1", "--max-blocked", "1h", "--max_pending=2h", "--label", "a=1=2",
                "--label", "b=2", "--fatal-output", "x{1,2}", "--fatal-output", "y",
                "--blocked-reasons", "Licenses,Priority") == "Watching 1 on test.\n"
    assert "as soon as" in good(warden, "watch", "2", "--total", "7", "--progress", "step")
    good(warden, "watch", "1", "--max-pending", "none", "--label", "b=")
    warden.restart()
    bound, unseen = json.loads(good(warden, "watch", "--list", "--json"))["watches"]
    assert bound["labels"] == {"a": "1=2"} and not unseen["bound"]
    assert bound["settings"]["fatal_output"] == ["x{1,2}", "y"]
    assert bound["settings"]["blocked_reasons"] == ["Licenses", "Priority"]
    assert {rule["rule"] for rule in warden.why("1")["rules"]} == {"max_blocked", "fatal_output"}
    assert good(warden, "unwatch", "1") == "Removed 1 watch.\n"
    assert warden.why("1")["rules"] == []
    assert ids(good(warden, "status", "--label", "a=1=2")) == ["1"]


@pytest.mark.parametrize("flags, cause", [
    (["--max-blocked", "30"], "needs a unit"), (["--fatal-output", "("], "parenthesis"),
    (["--blocked-reasons", "Prority"], "did you mean 'Priority'"),
    (["--cluster", "tset"], "did you mean 'test'"), (["--label", b"a=\xff"], "UTF-8")])
@pytest.mark.parametrize("command", ["watch", "wait"])
def test_a_bad_watch_is_not_placed(daemon, fake, command, flags, cause):
    fake.put("1")
    warden = daemon(fake.stanza())
    done = warden.cli(command, "1", "--max-pending", "0.1s", *flags)
    assert done.returncode == 2 and cause in done.stderr
    assert warden.get("watches") == {"watches": []}


def test_events_lose_nothing_over_a_restart(daemon, fake):
    warden = daemon(fake.stanza())
    with begin(warden, "events", "--json", "--after", "0") as events:
        fake.put("1")
        events.says('"pending"')
        warden.kill()
        fake.put("1", state="running", reason=None)
        events.says("trying again")
        warden.start()
        events.says('"running"')
        fake.put("1", state="completed")
        events.says('"completed"')
        seen = [json.loads(line) for line in events.out.splitlines()]
    assert seen == warden.get("events", after=0, follow=0) and len(seen) == 3
    rest = good(warden, "events", "--after", str(seen[0]["seq"]), "--no-follow")
    assert [line.split()[-1] for line in rest.splitlines()] == ["running", "completed"]
    assert warden.cli("events", "--after", "999").returncode == 1


def test_events_from_now_resume_where_they_began(daemon, fake):
    fake.put("1")
    warden = daemon(fake.stanza())
    with begin(warden, "events") as events:
        for number in range(100, 1000):
            fake.put(str(number))
            warden.polls()
            if events.out:
                break
        warden.stop()
        fake.put("2")
        warden.start()
        events.says("  test  2  ")
        assert "  test  1  " not in events.out


def test_a_full_disk_is_a_failure(daemon, fake):
    fake.put("1")
    with open("/dev/full", "w") as full, begin(daemon(fake.stanza()), "status", stdout=full) as run:
        assert run.status() == 1 and "cannot write" in run.err
