"""The error rate that one comparison may use."""

from evalgate.model.policy import Policy


def shared_alpha(policy: Policy, rivals: int = 1) -> float:
    """Each look at the cases is another chance of a lucky pass, so the looks share the error rate."""
    allowed_looks = policy.holdout.max_looks if policy.holdout else 1
    return (1 - policy.confidence) / max(allowed_looks, rivals)
