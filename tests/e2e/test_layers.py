"""scripts/check-layers finds each fault of shape."""

import subprocess

import pytest

from harness import ROOT


@pytest.mark.parametrize("files, said", [
    ({"engine/a.c": '#include "store/store.h"'}, "engine/ does not stand on store/"),
    ({"http/a.c": '#include "runtime/call.h"'}, "http/ does not stand on runtime/"),
    ({"runtime/a.c": "#include <sqlite3.h>"}, "for store/sqlite/ alone"),
    ({"engine/a.c": '#include "base/json.h"'}, "must stay pure"),
    ({"api/a.c": "if (task == TASK_CONTROL)"}, "compares a task"),
    ({"other/a.c": ""}, "in no layer"),
    ({"base/a.c": '#include "base/b.h"', "base/b.c": '#include "base/a.h"', "base/a.h": "",
      "base/b.h": ""}, "modules include each other")])
def test_a_fault_is_named(tmp_path, files, said):
    for name, text in files.items():
        path = tmp_path / "daemon" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    run = subprocess.run([ROOT / "scripts" / "check-layers", tmp_path], capture_output=True,
                         text=True)
    assert run.returncode == 1 and said in run.stdout
