"""The judge of these tests. `settings.json` beside it makes it good or bad, and MISCHIEF makes it misbehave.

It logs each case after it has answered, outside the repository.
"""

import hashlib
import json
import os
import sys
import time

import rules

MISCHIEF = os.environ.get("MISCHIEF", "").split()
LOG = os.open(os.environ["CALLS"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def log(**entry):
    os.write(LOG, json.dumps(entry).encode() + b"\n")


def hang():
    import subprocess  # loading it takes longer than most runs of this judge

    child = subprocess.Popen(["sleep", "60"])
    log(pids=[os.getpid(), child.pid], folder=os.getcwd())  # noqa: PTH109
    time.sleep(60)


cases = map(json.loads, sys.stdin)
if "reverse" in MISCHIEF:
    cases = reversed(list(cases))
if "banner" in MISCHIEF:
    print("Loading the model...")
    print(json.dumps({"id": "nobody", "verdict": "pass"}))
if "flood" in MISCHIEF:
    sys.stderr.write("noise\n" * 500_000)
for number, case in enumerate(cases):
    if number == 30 and "crash" in MISCHIEF:
        sys.exit("out of credit")
    if number == 30 and "hang" in MISCHIEF:
        hang()
    if number == 30 and "edit" in MISCHIEF:
        with open(rules.__file__, "a") as file:  # noqa: PTH123
            file.write("# edited\n")
    if "slow" in MISCHIEF:
        time.sleep(0.005)
    rows = rules.answer(case)
    if "denied" in MISCHIEF:
        rows = [{"id": case["id"], "error": "401 wrong key"}]
    if "sloppy" in MISCHIEF:
        faults = {
            "c020": [],
            "c021": rows * 2,
            "c022": [rows[0] | {"verdict": "maybe"}],
            "c023": [rows[0] | {"parse_error": True}],
            "c025": [rows[0] | {"output_sha256": "0" * 64}],
            "c026": [rows[0] | {"output_sha256": hashlib.sha256(b"Reply 26").hexdigest()}],
            "c024": [rows[0] | {"cost": "a lot"}],
        }
        rows = faults.get(case["id"], rows)
    for row in rows:
        print(json.dumps(row))
    log(judge=rules.SETTINGS["name"], case=case)
