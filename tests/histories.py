"""Small git repositories, made by the tests that read them."""

import os
import subprocess

ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Testname Authorson",
    "GIT_AUTHOR_EMAIL": "author@example.com",
    "GIT_COMMITTER_NAME": "Testname Authorson",
    "GIT_COMMITTER_EMAIL": "author@example.com",
    "GIT_COMMITTER_DATE": "2024-03-05T12:00:00Z",
}


def counter(step="1", name="counter", extra=""):
    return (
        f"module {name} (input logic clk, rst, output logic [7:0] count);\n{extra}"
        "  always_ff @(posedge clk)\n"
        "    if (rst) count <= 0;\n"
        f"    else count <= count + {step};\n"
        "endmodule\n"
    )


class History:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True)
        self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        command = ["git", "-C", self.folder, "-c", "protocol.file.allow=always", *arguments]
        done = subprocess.run(command, env=os.environ | ENVIRONMENT, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message, files):
        """`files` maps each path to its text, or to None to delete it."""
        for path, text in files.items():
            file = self.folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                file.unlink()
            else:
                file.write_bytes(text.encode("utf-8", "surrogateescape"))
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def merge(self, message, *commits):
        """Make the commits, each a message and files, on a branch, and merge it."""
        self.git("switch", "--detach")
        hashes = [self.commit(*each) for each in commits]
        self.git("switch", "main")
        self.git("merge", "--no-ff", "--message", message, hashes[-1])
        return self.git("rev-parse", "HEAD")

    def snapshot(self):
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}
