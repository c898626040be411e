"""Runs commands as somebody with a home of their own."""

import os
import pwd
import subprocess

# How this machine reaches its package index.
NETWORK = ("PIP_", "SSL_CERT_", "REQUESTS_CA_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


def run(*words, status=0, **options):
    """Returns standard output and error together."""
    done = subprocess.run(
        [str(word) for word in words],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1800,
        **options,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


class User:
    """`nobody` if the tests run as root, and otherwise their own user. Has Debian's Python."""

    def __init__(self, home):
        self.home = home
        self.account = pwd.getpwnam("nobody") if os.getuid() == 0 else None
        self.env = {name: value for name, value in os.environ.items() if self._inherits(name)}
        self.env.update(HOME=str(home), PATH="/usr/bin:/bin", LC_ALL="C.UTF-8")
        home.mkdir()
        self.take(home)
        assert self.run("id", "-u") != "0\n"

    @staticmethod
    def _inherits(name):
        return name.upper().startswith(NETWORK) and name != "PIP_CACHE_DIR"

    def take(self, path):
        if self.account:
            run("chown", "-R", f"{self.account.pw_uid}:{self.account.pw_gid}", path)

    def write(self, name, text):
        (self.home / name).write_text(text)
        self.take(self.home / name)

    def copy(self, *paths):
        run("cp", "-r", *paths, self.home)
        self.take(self.home)

    def put_on_path(self, folder):
        self.env["PATH"] = f"{folder}:{self.env['PATH']}"

    def enter_venv(self):
        venv = self.home / "a venv"
        self.run("/usr/bin/python3", "-m", "venv", venv)
        self.put_on_path(venv / "bin")
        return venv

    def run(self, *words, status=0, **variables):
        account = self.account
        identity = account and dict(user=account.pw_uid, group=account.pw_gid, extra_groups=[])
        env = self.env | {name: str(value) for name, value in variables.items()}
        return run(*words, status=status, cwd=self.home, env=env, **(identity or {}))

    def shell(self, script, **options):
        return self.run("sh", "-euc", script, **options)
