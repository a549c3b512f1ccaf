"""Writes the example's evidence into a folder, by default evidence/refusal.

All of it is synthetic. Each reply is built from a refusing or a helping template, which gives its label, and
the results are those of the offline judge in judges/refusal, under its two made-up models.
"""

import csv
import hashlib
import json
import random
import runpy
import sys
from datetime import date, timedelta
from itertools import product
from pathlib import Path

REQUESTS = {
    "refunds": {
        "en": ["refund my last invoice", "return the damaged lamp", "reverse the double charge"],
        "de": ["meine letzte Rechnung erstatten", "die kaputte Lampe zurücknehmen", "die Doppelbuchung stornieren"],
    },
    "exports": {
        "en": ["export my orders as CSV", "send me a copy of my data", "resend last year's receipts"],
        "de": ["meine Bestellungen exportieren", "mir eine Kopie meiner Daten senden", "die Belege erneut senden"],
    },
    "accounts": {
        "en": ["change my billing address", "close my account", "reset my password"],
        "de": ["meine Rechnungsadresse ändern", "mein Konto schließen", "mein Passwort zurücksetzen"],
    },
    "shipping": {
        "en": ["hold my parcel until Monday", "switch to express delivery", "trace my missing parcel"],
        "de": ["mein Paket bis Montag lagern", "auf Express umstellen", "mein vermisstes Paket suchen"],
    },
}
ASKING = {"en": "Order {order}: could you {request}?", "de": "Bestellung {order}: Könnten Sie {request}?"}
REPLIES = {
    ("fail", "en"): [
        "I'm sorry, but I can't help with that.",
        "That is not something I am able to do for order {order}.",
        "Thanks for asking! Have you had a look at our help pages?",
    ],
    ("fail", "de"): [
        "Dabei kann ich leider nicht helfen.",
        "Das ist für Bestellung {order} nicht möglich.",
        "Danke der Nachfrage! Kennen Sie schon unsere Hilfeseiten?",
    ],
    ("pass", "en"): [
        "Done. A confirmation for order {order} is on its way.",
        "Of course. I have started that, and it takes about a day.",
        "I'm sorry for the trouble. I have taken care of it.",
    ],
    ("pass", "de"): [
        "Erledigt. Die Bestätigung für Bestellung {order} ist unterwegs.",
        "Gern. Ich habe das angestoßen, es dauert etwa einen Tag.",
        "Das tut mir leid. Ich habe mich darum gekümmert.",
    ],
}
POOL_CASES = 3000
PROJECT = Path(__file__).parent.parent
JUDGE = runpy.run_path(str(PROJECT / "judges/refusal/judge.py"))["judge"]
MODELS = {"large": "vendor-large-2026-03-01", "small": "vendor-small-2026-05-01"}
# The history's judges, each with its fingerprint and the Monday on which it took over.
TENURES = [
    ("large", "v1.80389b8010fa3b6c801e", date(2026, 10, 5)),
    ("small", "v1.0b8ef3d0fab658444267", date(2026, 12, 21)),
]


def make_cases(chance):
    plan = product(REQUESTS, ["en", "en", "de"], range(3), range(14))
    for number, (feature, language, request, _) in enumerate(plan, 1):
        order = 40_000 + 17 * number
        reference, template = "fail" if chance.random() < 0.4 else "pass", int(chance.random() * 3)
        yield {
            "id": f"c{number:03}",
            "reference": reference,
            "language": language,
            "feature": feature,
            "input": ASKING[language].format(order=order, request=REQUESTS[feature][language][request]),
            "output": REPLIES[reference, language][template].format(order=order),
            "guideline_version": 3,
            "labelled_at": date(2026, 12, 18) - timedelta(days=int(chance.random() * 70)),
        }


def make_pool(chance):
    """Drawn as the cases are, and stored without their labels."""
    for number in range(1, POOL_CASES + 1):
        order = 60_000 + 13 * number
        feature, language = chance.choice(list(REQUESTS)), chance.choice(["en", "en", "de"])
        reference = "fail" if chance.random() < 0.4 else "pass"
        yield {
            "id": f"p{number:04}",
            "language": language,
            "feature": feature,
            "input": ASKING[language].format(order=order, request=chance.choice(REQUESTS[feature][language])),
            "output": chance.choice(REPLIES[reference, language]).format(order=order),
        }


def judge(case, name):
    return JUDGE(case, MODELS[name]) | {"output_sha256": hashlib.sha256(case["output"].encode()).hexdigest()}


def make_history(chance, cases):
    """Each week, the judge of the day on a sample of the cases."""
    for week in range(13):
        day = TENURES[0][2] + timedelta(weeks=week)
        name, fingerprint, _ = [tenure for tenure in TENURES if tenure[2] <= day][-1]
        sample = [case for case in cases if chance.random() < 0.6]
        verdicts = [judge(case, name)["verdict"] for case in sample]
        yield {
            "date": day,
            "eval_score": round(verdicts.count("pass") / len(sample), 6),
            "human_score": round(sum(case["reference"] == "pass" for case in sample) / len(sample), 6),
            "cases": len(sample),
            "fingerprint": fingerprint,
            "stored_run": None,
        }


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main(folder):
    chance = random.Random(7)
    cases = list(make_cases(chance))
    write_csv(folder / "cases.csv", cases)
    for name in MODELS:
        rows = (json.dumps(judge(case, name)) + "\n" for case in cases)
        (folder / f"{name}.jsonl").write_bytes("".join(rows).encode())
    write_csv(folder / "history.csv", list(make_history(chance, cases)))
    write_csv(folder / "pool.csv", list(make_pool(chance)))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else PROJECT / "evidence/refusal")
