"""A judge for any OpenAI-compatible endpoint. It reads OPENAI_API_KEY, and OPENAI_BASE_URL if that is set."""

import json
import os
import sys
import time
from pathlib import Path

import openai

PROMPT = Path(__file__).with_name("prompt.md").read_text("utf-8")
FORMAT = 'Answer in JSON: {"reason": "one sentence", "verdict": "pass", "fail" or "review"}'
PRICE_IN, PRICE_OUT = 0.15, 0.60  # your model's, for a million tokens
client = openai.OpenAI(max_retries=5, timeout=60)  # it retries 429, 5xx and lost connections, with pauses

for line in sys.stdin:
    case = json.loads(line)
    row = {"id": case.pop("id")}
    messages = [
        {"role": "system", "content": f"{PROMPT}\n{FORMAT}"},
        {"role": "user", "content": json.dumps(case, ensure_ascii=False)},
    ]
    started = time.monotonic()
    try:
        reply = client.chat.completions.create(
            model=os.environ["EVALGATE_MODEL"], messages=messages, response_format={"type": "json_object"}
        )
        row |= {"model": reply.model, "latency": round(time.monotonic() - started, 3)}
        if reply.usage:
            row["cost"] = (reply.usage.prompt_tokens * PRICE_IN + reply.usage.completion_tokens * PRICE_OUT) / 1e6
        answer = json.loads(reply.choices[0].message.content)
        row |= {"verdict": answer["verdict"], "reason": answer.get("reason")}
    except (openai.APIError, ValueError, LookupError, TypeError, AttributeError) as error:
        row["error"] = f"{type(error).__name__}: {error}"  # never a verdict: the next run asks again
    print(json.dumps(row), flush=True)
