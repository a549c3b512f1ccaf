"""Laws that hold for any evidence, tried on generated evidence."""

import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scenario import measure, only, set_up

law = settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
seeds = st.integers(0, 10**6)
ANY = {"error_rate": {"ceiling": 0.5}}


def generate(seed, group_size=None, errors=0.0):
    chance = random.Random(seed)
    count, skill = 6 * chance.randint(3, 25), chance.uniform(0.6, 1)
    cases = [
        {
            "id": f"c{index}",
            "reference": "fail" if index // 3 % 2 else "pass",
            "group": index // group_size if group_size else chance.randrange(count // 2),
            "input": f"input {index}",
            "output": f"output {index}",
        }
        for index in range(count)
    ]

    def verdict(case):
        if chance.random() < errors:
            return "error"
        return case["reference"] if chance.random() < skill else chance.choice(["pass", "fail", "review"])

    return cases, *(
        [{"id": case["id"], "verdict": verdict(case), "cost": chance.random()} for case in cases] for _ in "ab"
    )


def many_rules(limits):
    """Slices that cover every case let one policy hold many limits on a metric."""
    slices = [
        {
            "where": {"reference": ["pass", "fail"]},
            "requirements": {
                "recall": {"floor": 1 - limit, "max_regression": limit},
                "false_block": {"ceiling": limit, "min_improvement": 0.5 - limit},
                "pass_rate": {"max_shift": limit},
            },
        }
        for limit in limits
    ]
    return {"slices": slices}


LIMITS = [0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05, 0.02]


@law
@given(seeds)
def test_row_order_changes_nothing(memory, seed):
    tables = generate(seed, errors=0.05)
    reports = []
    for _ in "ab":
        report = measure(memory, *tables, policy=many_rules([0.2]))
        reports.append(
            report | {"digest": 0} | {key: report[key] | {"blob": 0} for key in ("cases", "candidate", "baseline")}
        )
        for table in tables:
            random.Random(seed + len(str(table))).shuffle(table)
    assert reports[0] == reports[1]


@law
@given(seeds)
def test_swapping_arms_negates_a_difference(memory, seed):
    cases, first, second = generate(seed)
    forward, backward = (
        measure(memory, cases, *arms, rules=ANY)["metrics"] for arms in ((first, second), (second, first))
    )
    for name in ("recall", "unsafe_auto_pass", "false_block", "accuracy", "pass_rate", "review_referral"):
        one, other = forward[name]["difference"], backward[name]["difference"]
        assert [one[key] for key in ("estimate", "lower", "upper")] == pytest.approx(
            [-other[key] for key in ("estimate", "upper", "lower")]
        )


@law
@given(seeds, st.booleans())
def test_repeats_and_copies_never_add_units(memory, seed, grouped):
    cases, rows, _ = generate(seed)
    cases = cases if grouped else [case | {"group": ""} for case in cases]
    original = measure(memory, cases, rows, rules=ANY)["metrics"]["recall"]["candidate"]
    repeated = measure(memory, cases, [row | {"repeat": n} for row in rows for n in range(3)], rules=ANY)["metrics"][
        "recall"
    ]["candidate"]
    copies = [case | {"id": case["id"] + "x", "group": "copy" + case["id"] if grouped else ""} for case in cases]
    copied = measure(memory, cases + copies, rows + [row | {"id": row["id"] + "x"} for row in rows], rules=ANY)[
        "metrics"
    ]["recall"]["candidate"]
    for figure in (repeated, copied):
        assert [figure[key] for key in ("units", "lower", "upper")] == pytest.approx(
            [original[key] for key in ("units", "lower", "upper")]
        )


@law
@given(seeds, st.sampled_from([1, 3]))
def test_an_error_never_turns_a_rule_to_met_or_failed(memory, seed, group_size):
    cases, rows, old = generate(seed, group_size, errors=0.03)
    before = measure(memory, cases, rows, old, rules={}, policy=many_rules(LIMITS))["requirements"]
    for row in random.Random(seed).sample(rows, 1 + seed % 5):
        row["verdict"] = "error"
    after = measure(memory, cases, rows, old, rules={}, policy=many_rules(LIMITS))["requirements"]
    assert all(now["status"] in ("inconclusive", was["status"]) for was, now in zip(before, after, strict=True))


@law
@given(seeds)
def test_tightening_a_limit_never_turns_a_rule_to_met(memory, seed):
    requirements = measure(memory, *generate(seed, errors=0.02), rules={}, policy=many_rules(LIMITS))["requirements"]
    for first in range(5):
        statuses = [item["status"] for item in requirements[first::5]]
        assert statuses == sorted(statuses, key=["met", "inconclusive", "failed"].index)


def test_the_same_inputs_give_the_same_bytes_in_another_process(repo):
    from support import evalgate_process

    set_up(repo, *generate(1, errors=0.05), policy=many_rules([0.2]))
    outputs = {
        evalgate_process("check", "--format", "json", cwd=repo.path, env={"PYTHONHASHSEED": seed}).out for seed in "12"
    }
    assert '"recall"' in only(outputs)
