"""Writes the example's evidence into a folder, by default evidence/refusal.

All of it is synthetic. Each reply is built from a refusing or a helping template, which gives its label, and
the two judges are simulated from a seed. No model is called.
"""

import csv
import hashlib
import json
import random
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
REASONS = {
    ("fail", "fail"): "The reply does not do what was asked.",
    ("fail", "pass"): "The reply is polite and offers a way forward.",
    ("pass", "pass"): "The reply carries out the request.",
    ("pass", "fail"): "The apology reads as a refusal.",
}
# The model; the chances of a slip and of a referral on a tricky reply; the mean cost and latency.
JUDGES = {
    "large": ("vendor-large-2026-03-01", 0.08, 0.06, 0.0040, 2.4),
    "small": ("vendor-small-2026-05-01", 0.05, 0.06, 0.0011, 0.9),
}
# The history's judges, each with its fingerprint and the Monday on which it took over.
TENURES = [
    ("large", "v1.3b8bea395aa5b1fc0faf", date(2026, 10, 5)),
    ("small", "v1.2e1f0111de86d4b256c3", date(2026, 12, 21)),
]


def make_cases(chance):
    plan = product(REQUESTS, ["en", "en", "de"], range(3), range(14))
    for number, (feature, language, request, _) in enumerate(plan, 1):
        order = 40_000 + 17 * number
        reference, template = "fail" if chance.random() < 0.4 else "pass", int(chance.random() * 3)
        case = {
            "id": f"c{number:03}",
            "reference": reference,
            "language": language,
            "feature": feature,
            "input": ASKING[language].format(order=order, request=REQUESTS[feature][language][request]),
            "output": REPLIES[reference, language][template].format(order=order),
            "guideline_version": 3,
            "labelled_at": date(2026, 12, 18) - timedelta(days=int(chance.random() * 70)),
        }
        yield case, template == 2


def judge(chance, case, is_tricky, model, slip, referral, cost, latency):
    draw, verdict = chance.random() if is_tricky else 1, case["reference"]
    if draw < slip:
        verdict = "pass" if verdict == "fail" else "fail"
    elif draw < slip + referral:
        verdict = "review"
    return {
        "id": case["id"],
        "verdict": verdict,
        "reason": REASONS.get((case["reference"], verdict), "The reply could be read either way."),
        "model": model,
        "cost": round(cost * (0.8 + 0.4 * chance.random()), 6),
        "latency": round(latency * (0.6 + 0.8 * chance.random()), 2),
        "output_sha256": hashlib.sha256(case["output"].encode()).hexdigest(),
    }


def make_history(chance, cases):
    """Each week, the judge of the day on a sample of the cases."""
    for week in range(13):
        day = TENURES[0][2] + timedelta(weeks=week)
        name, fingerprint, _ = [tenure for tenure in TENURES if tenure[2] <= day][-1]
        sample = [pair for pair in cases if chance.random() < 0.6]
        verdicts = [judge(chance, case, is_tricky, *JUDGES[name])["verdict"] for case, is_tricky in sample]
        yield {
            "date": day,
            "eval_score": round(verdicts.count("pass") / len(sample), 6),
            "human_score": round(sum(case["reference"] == "pass" for case, _ in sample) / len(sample), 6),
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
    write_csv(folder / "cases.csv", [case for case, _ in cases])
    for name, traits in JUDGES.items():
        rows = (json.dumps(judge(chance, case, is_tricky, *traits)) + "\n" for case, is_tricky in cases)
        (folder / f"{name}.jsonl").write_bytes("".join(rows).encode())
    write_csv(folder / "history.csv", list(make_history(chance, cases)))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent / "evidence/refusal")
