import os
import time
from dataclasses import replace

from vivado_agent_mcp.jobs import record


def test_large_old_dumps_go_but_never_a_live_job_or_the_newest(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "_root", lambda: tmp_path)
    live, small, *large = (record.create("sim") for _ in range(10))
    for age, job in enumerate(reversed([live, small, *large])):
        if job is not live:
            job.owner = replace(job.owner, started=0)
            job.save()
        with (job.folder / "wave.vcd").open("wb") as dump:
            dump.truncate(10 if job is small else 3 << 20)
        os.utime(job.folder, (0, time.time() - 60 * (age + 1)))
    monkeypatch.setattr(record, "KEPT_BYTES", 4 << 20)
    new = record.create("sim")
    kept = [live, small, *large[-record.ALWAYS_KEPT :], new]
    assert sorted(tmp_path.iterdir()) == sorted(job.folder for job in kept)
