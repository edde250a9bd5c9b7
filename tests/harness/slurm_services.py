"""The optional daemons of a private cluster: slurmdbd with MariaDB, and slurmrestd."""

import os
import pwd
import re
import secrets
import signal
import subprocess
from pathlib import Path

from harness.slurm_host import Host, listens, until


class Accounting:
    """Every user is in the account `physics`, and limits and QOS are enforced."""

    def __init__(self, host: Host, hostname: str, munge_socket: Path, auth: dict[str, str]) -> None:
        self._host = host
        self._port, self._database_port = host.port(), host.port()
        self._password = secrets.token_hex(16)
        self.settings = {
            "AccountingStorageType": "accounting_storage/slurmdbd",
            "AccountingStorageHost": "127.0.0.1",
            "AccountingStoragePort": str(self._port),
            "AccountingStoragePass": str(munge_socket),
            "AccountingStorageEnforce": "associations,limits,qos",
        }
        host.write("slurmdbd.conf", "".join(f"{key}={value}\n" for key, value in {
            "DbdHost": hostname,
            "DbdAddr": "127.0.0.1",
            "DbdPort": self._port,
            "CommunicationParameters": "NoInAddrAny",
            "SlurmUser": pwd.getpwuid(os.getuid()).pw_name,
            "AuthInfo": f"socket={munge_socket}",
            "PidFile": host.dir / "slurmdbd.pid",
            "LogFile": "/dev/null",
            "StorageType": "accounting_storage/mysql",
            "StorageHost": "127.0.0.1",
            "StoragePort": self._database_port,
            "StorageUser": "slurm",
            "StoragePass": self._password,
            **auth,
        }.items()), 0o600)

    def create(self, cluster: str, users: list[str]) -> None:
        host = self._host
        data = host.folder("mariadb", 0o700)
        # As it starts, MariaDB deletes any other server's temporary tables in its tmpdir.
        options = ["--no-defaults", f"--datadir={data}", "--innodb-log-file-size=8M",
                   f"--tmpdir={host.folder('mariadb-tmp', 0o700)}",
                   "--innodb-buffer-pool-size=32M", "--innodb-flush-log-at-trx-commit=0",
                   "--skip-name-resolve", *(["--user=root"] if os.getuid() == 0 else [])]
        subprocess.run(["mariadb-install-db", *options, "--skip-test-db"], env=host.env,
                       check=True, capture_output=True)
        grant = host.write("grant.sql", "CREATE DATABASE slurm_acct_db;\n"
                           "GRANT ALL ON slurm_acct_db.* TO slurm@'127.0.0.1' "
                           f"IDENTIFIED BY '{self._password}';\n", 0o600)
        host.start("mariadbd", ["mariadbd", *options, "--bind-address=127.0.0.1",
                                f"--port={self._database_port}", f"--socket={data}/socket",
                                f"--init-file={grant}"], lambda: listens(self._database_port))
        self.start()
        self.sacctmgr("add", "cluster", cluster)
        self.sacctmgr("add", "account", "physics")
        self.sacctmgr("add", "user", ",".join(users), "account=physics")

    def start(self) -> None:
        self._host.start("slurmdbd", ["slurmdbd", "-D"], lambda: listens(self._port))

    def stop(self) -> None:
        self._host.stop("slurmdbd")

    def sacctmgr(self, *args: str) -> None:
        self._run("sacctmgr", "-i", *args)

    def sql(self, statement: str) -> None:
        self._run("mariadb", "--no-defaults", "-h127.0.0.1", f"-P{self._database_port}", "-uslurm",
                  f"-p{self._password}", "slurm_acct_db", "-e", statement)

    def wait(self, job_id: str, state: str) -> None:
        """Waits until the newest record of the job has ended in this state."""
        until(f"accounting to show job {job_id} as {state}", lambda: re.match(
            rf"{state}[^|]*\|\d", self._run("sacct", "-nPX", "-oState,End", "-j", job_id)))

    def _run(self, *argv: str) -> str:
        done = subprocess.run(argv, env=self._host.env, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{argv} exited {done.returncode}: {done.stdout}{done.stderr}")
        return done.stdout


class Rest:
    """slurmrestd on a port (`url`) and on a Unix socket (`socket`)."""

    def __init__(self, host: Host, accounting: bool, release: tuple[int, int]) -> None:
        self._host, self._accounting, self._release = host, accounting, release
        self.port = host.port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.socket = host.folder("rest", 0o1777) / "socket"
        key = host.write("jwt.key", os.urandom(32), 0o600)
        self.settings = {"AuthAltTypes": "auth/jwt", "AuthAltParameters": f"jwt_key={key}"}

    def start(self, *args: str, env: dict[str, str] | None = None) -> None:
        """`args` go to slurmrestd, such as `-d v0.0.42` to serve that version alone."""
        if self._release < (23, 11):
            plugins = "openapi/v0.0.38" + (",openapi/dbv0.0.38" if self._accounting else "")
        else:
            plugins = "slurmctld" + (",slurmdbd" if self._accounting else "")
        # It refuses to run as root, and as SlurmUser, which an ordinary user is here.
        root = os.getuid() == 0
        security = "disable_unshare_sysv,disable_unshare_files"
        self.socket.unlink(missing_ok=True)
        self._host.start(
            "slurmrestd", ["slurmrestd", "-a", "rest_auth/jwt", "-s", plugins, *args,
                           f"127.0.0.1:{self.port}", f"unix:{self.socket}"],
            lambda: listens(self.port), user="daemon" if root else None,
            env={"SLURM_JWT": "daemon", "SLURM_BITSTR_LEN": "0", **(env or {}),
                 "SLURMRESTD_SECURITY": security + ("" if root else ",disable_user_check")})

    def stop(self) -> None:
        # It has nothing to save, and can take minutes to free a large reply.
        self._host.stop("slurmrestd", signal.SIGKILL)

    def token_file(self, user: str) -> Path:
        """A file with what `scontrol token` prints for this user."""
        path = self._host.dir / f"{user}.token"
        if not path.exists():
            self._host.write(path.name, subprocess.check_output(
                ["scontrol", "token", f"username={user}", "lifespan=86400"], env=self._host.env),
                0o600)
        return path
