"""Stand-ins for the commands of LSF and LoadLeveler, written from manuals and public captures.

Each keeps its jobs in a folder, and writes its commands to `bin_dir`. A job changes only when the
test says so or a command acts on it:

    from simulators.lsf import Lsf

    with Lsf(tmp_path / "lsf") as lsf:
        config = {"clusters": {"summit": lsf.cluster(poll="1s")}}
        id = lsf.submit(name="run", workdir=tmp_path, stdout="run.%J.out")
        lsf.start(id, nodes=["a01", "a02"])
        lsf.output(id).write_text("step 1\\n")
        lsf.finish(id, exit_code=3)
        assert lsf.calls("bkill") == []

`simulators.loadleveler.LoadLeveler` works alike. `base.Simulator` has the methods, `base.Job` the
fields that they take, and `base.FAULTS` the faults. A script that is given to `bsub` really runs.
"""
