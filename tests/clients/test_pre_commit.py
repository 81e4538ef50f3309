import os
import shutil
import subprocess
from pathlib import Path

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]


def test_the_hook_blocks_only_a_bad_commit(tmp_path, write_skill):
    environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "cache")}

    def run(folder, *command):
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    def commit(folder):
        run(folder, "git", "add", "-A")
        return run(folder, *GIT, "commit", "-m", "change")

    hooks, work = tmp_path / "hooks", tmp_path / "work"
    hooks.mkdir()
    shutil.copy(Path(__file__).parents[2] / ".pre-commit-hooks.yaml", hooks)
    work.mkdir()
    for folder in hooks, work:
        run(folder, "git", "init")
    commit(hooks)
    revision = run(hooks, "git", "rev-parse", "HEAD").stdout.strip()
    (work / ".pre-commit-config.yaml").write_text(f"repos: [{{repo: '{hooks}', rev: '{revision}', hooks: [{{id: sayso-installed}}]}}]\n")
    run(work, "pre-commit", "install")
    assert commit(work).returncode == 0, "there is no agent file yet"
    write_skill(work / "good")
    assert commit(work).returncode == 0
    write_skill(work / "bad", leaks=True)
    refused = commit(work)
    assert refused.returncode == 1 and "EXF-010" in refused.stderr
