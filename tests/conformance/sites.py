"""The sites on which qwarden's own plugins take the suite."""

from contextlib import ExitStack, contextmanager

from conformance.site import Site
from harness.slurm import Slurm
from simulators import lsf
from simulators.loadleveler import LoadLeveler


class Simulated(Site):
    def open(self, folder):
        self.folder = folder
        self.scheduler = self.simulator(folder / "scheduler")
        self.plugin = self.scheduler.PLUGIN
        self.options, self.env = self.scheduler.options, self.scheduler.env
        self.ids = []

    def clear(self):
        while self.ids:
            self.scheduler.forget(self.ids.pop(), in_history=False)

    def submit(self, **fields):
        self.ids.append(self.scheduler.submit(
            workdir=self.folder, stdout=f"{self.scheduler.settings['next']}.out", **fields))
        return self.ids[-1]

    def submit_pending(self, name="job"):
        return self.submit(name=name)

    def start(self, id):
        self.scheduler.start(id)
        self.scheduler.output(id).write_text("started\n")

    def finish(self, id, exit_code):
        self.scheduler.finish(id, exit_code)

    def submit_parts(self):
        parts = self.parts()
        self.ids += parts
        return self.scheduler.job(parts[0]).group, parts

    def forget(self, id):
        self.scheduler.forget(id)

    @contextmanager
    def outage(self):
        self.scheduler.fault("outage")
        try:
            yield
        finally:
            self.scheduler.heal()


class SimulatedLsf(Simulated):
    simulator = lsf.Lsf

    def submit_held(self):
        return self.submit(state="PSUSP", reasons=[lsf.HELD])

    def submit_doomed(self):
        return self.submit(reasons=[lsf.DOOMED], dependency="done(1)")

    def parts(self):
        return self.scheduler.submit_array([1, 2, 3], workdir=self.folder, stdout="%J.%I.out")


class SimulatedVolclava(SimulatedLsf):
    def simulator(self, folder):
        return lsf.Lsf(folder, volclava=True)


class SimulatedLoadLeveler(Simulated):
    simulator = LoadLeveler
    requeues = signals = False

    def submit_held(self):
        return self.submit(state="User Hold")

    def parts(self):
        return self.scheduler.submit_steps(3, workdir=self.folder, stdout="steps.out")


class RealSlurm(Site):
    """A job waits for the drained n4, until it is told to ask for n1."""

    plugin = "slurm"
    SCRIPT = ('trap : USR1; echo started; end=$SLURM_JOB_ID.end; '
              'until [ -s $end ]; do sleep 0.2; done; exit $(cat $end)')

    def open(self, folder):
        self.stack = ExitStack()
        self.slurm = self.stack.enter_context(Slurm(rest=self.plugin == "slurmrest"))
        self.options = self.slurm.stanza(self.plugin)
        del self.options["plugin"]
        self.env = self.options.pop("env", {})
        self.slurm.drain("n4")
        self.ids = []

    def close(self):
        self.stack.close()

    def clear(self):
        if self.ids:
            self.slurm.run("scancel", *self.ids, check=False)
        self.ids.clear()

    def submit(self, *args):
        self.ids.append(self.slurm.sbatch(*args, script=self.SCRIPT))
        return self.ids[-1]

    def submit_pending(self, name="job"):
        return self.submit("-w", "n4", "-J", name)

    def start(self, id):
        self.slurm.scontrol("update", f"JobId={id}", "ReqNodeList=n1")

    def finish(self, id, exit_code):
        (self.slurm.workdir / f"{id}.end").write_text(str(exit_code))

    def submit_held(self):
        return self.submit("--hold")

    def submit_doomed(self):
        return self.submit("-d", "afterok:" + self.slurm.sbatch(script="false"))

    def submit_parts(self):
        group = self.submit("-w", "n4", "--array=1-3")
        parts = [f"{group}_{task}" for task in (1, 2, 3)]
        # A change to one task takes it out of the range.
        for part in parts:
            self.slurm.scontrol("update", f"JobId={part}", "Comment=alone")
        return group, parts

    @contextmanager
    def outage(self):
        self.slurm.stop()
        try:
            yield
        finally:
            self.slurm.start()


class RealSlurmRest(RealSlurm):
    plugin = "slurmrest"

    @property
    def requeues(self):
        """The API has it from v0.0.45."""
        return self.slurm.release >= (26, 5)


SITES = {"lsf": SimulatedLsf, "volclava": SimulatedVolclava, "loadleveler": SimulatedLoadLeveler,
         "slurm": RealSlurm, "slurmrest": RealSlurmRest}
