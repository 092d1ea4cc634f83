"""The same command finishes what Ctrl-C stopped."""

import json

from support.commands import Running, eventually


def stopped_and_finished(arguments, is_under_way):
    with Running(*arguments) as first:
        eventually(lambda: first.look() or is_under_way(first), timeout_s=120)
        first.ctrl_c()
        eventually(lambda: not first.survivors(), timeout_s=10)
        assert (first.process.returncode, "Traceback" in first.stderr) == (130, False), first.stderr
    with Running(*arguments, "--json") as second:
        second.watch_until_exit(timeout_s=240)
        assert second.process.returncode == 0, second.stderr
        assert second.addresses <= {"127.0.0.1", "::1"}
        return json.loads(second.stdout), second.stderr


def test_training_goes_on(demo_home):
    command = ["train", "tap", "--dataset", "simulated", "--no-ray", "--home", demo_home.path]
    result, said = stopped_and_finished(command, lambda _: any(demo_home.runs.glob("*/*.pt")))
    assert (result["model"], "Epoch 1 of" in said) == ("tap/2", False)


def test_a_sweep_goes_on(demo_home, tmp_path):
    (tmp_path / "sweep.toml").write_text("trials = 6\nfixed.epochs = 12\nsearch.frame = [256, 512]")
    command = ["tune", "tap", "--dataset", "simulated", "--sweep", tmp_path / "sweep.toml"]
    result, said = stopped_and_finished(
        [*command, "--home", demo_home.path], lambda run: "Trial 2:" in run.stderr
    )
    assert (result["best"]["model"], len(result["trials"])) == ("tap/2", 6)
    assert ("Trial 1:" in said, "Trial 6:" in said) == (False, True)
    assert not any(trial["error"] for trial in result["trials"])
