"""Fissura as a newcomer installs it, away from the checkout."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest
from playwright.sync_api import expect

from fissura_stack.processes import choose_port, server
from support import samples
from support.commands import need
from support.manuals import ROOT


def run(*command, cwd=None, exits=0):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=1500)
    assert done.returncode == exits, done.stdout + done.stderr
    return done.stdout + done.stderr * bool(exits)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """With what git would take of the checkout as it is now."""
    need((ROOT / ".git").exists(), "a git checkout")
    folder = tmp_path_factory.mktemp("repository")
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    files = (name for name in names.split("\0") if (ROOT / name).is_file())
    samples.write(folder, {name: (ROOT / name).read_bytes() for name in files})
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Copy"]):
        run(*git, *words, cwd=folder)
    return folder


def install(folder, *arguments):
    venv.create(folder)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        folder / "bin/python",
        "install",
        "--no-compile",
    ]
    run(*pip, "--constraint", ROOT / "requirements.lock", *arguments)
    return folder / "bin/fissura"


def test_the_base_install_from_git_does_the_small_jobs(repository, tmp_path, kafka, page):
    fissura = install(tmp_path / "venv", f"git+{repository.as_uri()}")
    samples.write(tmp_path, {"wall.jpg": samples.photo(), "tap.wav": samples.recording()})
    samples.logger_file(tmp_path / "B-12.csv", [0.1, 0.2] * 50)

    def result(command):
        return json.loads(run(fissura, *command.split(), "--json", cwd=tmp_path))

    assert [answer["label"] for answer in result("inspect wall.jpg tap.wav")] == ["cracked", None]
    assert result("trend B-12.csv --plot a.png")[0]["readings"] == 100
    assert result("import readings B-12.csv --structure B-7")["added"] == 100
    assert result("ingest wall.jpg --structure B-7")["photos"] == result("score")["scored"] == 1
    result(f"stream replay B-12.csv --kafka {kafka}")
    assert result(f"stream run --kafka {kafka} --until-idle")["stored"] == 100
    assert "[jobs]" in run(fissura, "demo", cwd=tmp_path, exits=2)
    port = choose_port()
    command = [fissura, "dashboard", "--port", str(port), "--home", tmp_path / "fissura-data"]
    with server("The dashboard", command, port):
        page.goto(f"http://127.0.0.1:{port}")
        expect(page.locator(".worklist tbody tr")).to_have_count(2)


def test_the_demo_runs_from_a_wheel_and_never_tries_to_leave_loopback(repository, tmp_path):
    """It has no network, and every address that it tries is noted. Torch and Ray are borrowed."""
    is_able = shutil.which("strace") and not subprocess.run(["unshare", "-rn", "true"]).returncode
    need(is_able, "strace and network namespaces")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, repository)
    fissura = install(tmp_path / "venv", "--no-deps", *tmp_path.glob("*.whl"))
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    where = run(
        fissura.with_name("python"),
        "-c",
        "import fissura_jobs as j; print(j.__file__)",
        cwd=tmp_path,
    )
    assert where.startswith(str(packages))
    assert (packages / "fissura_stack/monitoring/rules.yml").exists()

    trace = "strace -f -qq --seccomp-bpf -e trace=connect,bind,sendto,sendmsg,sendmmsg -o calls"
    script = f"ip link set lo up && {trace} {fissura} demo --no-serve --json"
    status = json.loads(run("unshare", "-rn", "sh", "-c", script, cwd=tmp_path))
    assert status["tables"]["findings"] > 700
    tried = re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', (tmp_path / "calls").read_text())
    assert {address.removeprefix("::ffff:") for address in tried} == {"127.0.0.1", "::1"}
