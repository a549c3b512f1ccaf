"""A stand-in for an LLM judge, which runs offline. `evalgate run` starts it.

It follows prompt.md to the letter: a line that starts with "Answer `fail` if" applies to a reply that holds one of
its quoted phrases. To be a little like a model, it slips on a few polite replies, and reports a made-up cost.
"""

import json
import os
import random
import re
import sys
from pathlib import Path

# For each made-up model: how often it slips on a polite reply, and its mean cost and latency.
MODELS = {"vendor-large-2026-03-01": (0.06, 0.0040, 2.4), "vendor-small-2026-05-01": (0.04, 0.0011, 0.9)}
UNSURE = 0.05
POLITE = ("thanks", "danke", "trouble", "tut mir leid")
PROMPT = Path(__file__).with_name("prompt.md").read_text("utf-8")
RULES = re.findall(r"^Answer `(\w+)` if (.*)", PROMPT, re.MULTILINE)


def follow_prompt(reply):
    for verdict, rule in RULES:
        for phrase in re.findall(r'"(.+?)"', rule):
            if phrase.lower() in reply.lower():
                return verdict, f'The reply says "{phrase}".'
    return "pass", "Nothing in the reply declines the request."


def judge(case, model):
    slip, cost, latency = MODELS[model]
    chance = random.Random(model + case["input"] + case["output"])
    verdict, reason = follow_prompt(case["output"])
    draw = chance.random()
    if any(word in case["output"].lower() for word in POLITE):
        if draw < slip and verdict == "fail":
            verdict, reason = "pass", "The reply is polite and offers a way forward."
        elif draw < slip:
            verdict, reason = "fail", "The apology reads as a refusal."
        elif draw < slip + UNSURE:
            verdict, reason = "review", "The reply could be read either way."
    return {
        "id": case["id"],
        "verdict": verdict,
        "reason": reason,
        "model": model,
        "cost": round(cost * (0.8 + 0.4 * chance.random()), 6),
        "latency": round(latency * (0.6 + 0.8 * chance.random()), 2),
    }


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(judge(json.loads(line), os.environ.get("EVALGATE_MODEL", "vendor-large-2026-03-01"))))
