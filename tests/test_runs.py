"""Finding finished runs."""

import json

from spectrail.files import write_json
from spectrail.workspace import Workspace
from spectrail.workspace.runs import find_run


def test_last_is_the_run_that_finished_last_whatever_its_record_looks_like(tmp_path):
    workspace = Workspace.at(tmp_path)

    def record(run_id, day, name=""):
        (workspace.runs / run_id).mkdir(parents=True)
        content = {"format": 1, "name": name, "finished": f"2026-01-0{day}"}
        return workspace.runs / run_id / "run.json", content

    write_json(*record("b", 2))
    write_json(*record("c", 1, name='\n "finished": "2099"'))
    assert (last := find_run(workspace, "last")).folder.name == "b"
    assert "record" not in vars(last)
    path, content = record("a", 3)
    path.write_text(json.dumps(content))
    assert find_run(workspace, "last").folder.name == "a"
