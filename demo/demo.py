"""Shows qwarden at work on a private, real Slurm: ./run demo"""

import shlex
import subprocess
import sys
import time

from harness.daemon import QWARDEN, Daemon
from harness.slurm import Slurm

NODES = {"n1": "Feature=fast", "n2": "Feature=fast", "n3": "", "n4": "", "n5": "", "n6": ""}
PARTITIONS = {"main": "Nodes=ALL Default=YES", "urgent": "Nodes=n[1-2] PriorityTier=10"}
POLICY = {"name": "demo", "max_blocked": "15s", "max_doomed": "5s", "action": "cancel",
          "fatal_output": "GIBarrierPollWithTimeout failed", "fatal_grace": "5s"}
HANG = "while true; do echo MUSPI_GIBarrierPollWithTimeout failed returned rc = 1; sleep 1; done"


def styled(text: str, style: str) -> str:
    return f"\033[{style}m{text}\033[0m" if sys.stdout.isatty() else text


def say(text: str) -> None:
    print("\n" + styled(text, "1"), flush=True)


def show(warden: Daemon, *args: str) -> None:
    print(styled(f"$ qwarden {shlex.join(args)}", "36"), flush=True)
    subprocess.run([QWARDEN, *args], env=warden.env, check=True)


def play(slurm: Slurm, warden: Daemon) -> None:
    cori, ahead = slurm.stage_cori()
    slurm.down("n3", "power supply")
    slurm.drain("n4", "reboot")
    dead = slurm.sbatch("-J", "dead-node", "-w", "n3")
    outage = slurm.sbatch("-J", "short-outage", "-w", "n4", script="true")
    parent = slurm.sbatch("-J", "parent", "-w", "n5", script="exit 1")
    orphan = slurm.sbatch("-J", "failed-dependency", "-d", f"afterok:{parent}")
    hung = slurm.sbatch("-J", "hung", "-w", "n6", script=HANG)
    warden.until_job(dead, verdict="blocked")
    warden.until_job(outage, verdict="blocked")
    warden.until_job(cori, verdict="transient")
    say(f"Slurm gives jobs {cori}, {dead} and {outage} much the same reason. "
        "qwarden asks the nodes.")
    show(warden, "status", cori, dead, outage, orphan, hung)

    say("n4 is back from its reboot, before max_blocked.")
    slurm.resume("n4")
    warden.until_job(outage, state="completed")
    show(warden, "why", outage)
    for job, text in ((orphan, "Its parent failed, so this one could never start."),
                      (hung, "This one printed a fatal line, and did not exit."),
                      (dead, "n3 has stayed down.")):
        warden.until_job(job, state="cancelled")
        say(text)
        show(warden, "why", job)

    say("This one has shown ReqNodeNotAvail for longest, but its nodes are only busy.")
    show(warden, "why", cori)
    slurm.scancel(*ahead)
    warden.until_job(cori, state="completed")
    say("The jobs ahead of it end, and it runs.")
    show(warden, "status", cori)
    say("All that qwarden did:")
    show(warden, "history")


def main() -> None:
    began = time.monotonic()
    say("Starting a real Slurm of six nodes on loopback, and qwardend with this policy:")
    print("\n".join(f"  {key}: {value}" for key, value in POLICY.items()))
    with Slurm("demo", nodes=NODES, partitions=PARTITIONS) as slurm:
        config = {"clusters": {"demo": slurm.stanza(poll="1s")}, "policies": [POLICY]}
        with Daemon(config) as warden:
            play(slurm, warden)
    say(f"Done in {time.monotonic() - began:.0f} s. Nothing is left running.")


if __name__ == "__main__":
    main()
