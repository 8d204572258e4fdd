import subprocess

from dev import sandbox

SCALE = "\ufeffscale: # é\r\n  minReplicas: 0\r\n  maxReplicas: {}"
LINE = ("propose", "--file", "app.yaml", "--max-replicas", "3", "--emit", "patch")


def test_git_takes_the_bytes_that_az_prints(azure, tmp_path):
    (tmp_path / "app.yaml").write_bytes(SCALE.format(10).encode())
    azure.env["PYTHONIOENCODING"] = "ascii"
    command = [*sandbox.AZ, "containerapp", "scale-plan", *LINE]
    done = subprocess.run(command, env=azure.env, cwd=tmp_path, capture_output=True, check=True)
    subprocess.run(["git", "apply"], input=done.stdout, cwd=tmp_path, check=True)
    assert (tmp_path / "app.yaml").read_bytes() == SCALE.format(3).encode()


def test_a_change_with_no_place_fails_and_prints_no_patch(azure, tmp_path):
    (tmp_path / "app.yaml").write_bytes(SCALE.format("${MOST}").encode())
    done = azure.run(*LINE, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "app.yaml, line 3: the app is not patched" in done.stderr
    assert "\n  maxReplicas: 3\n" in done.stderr
