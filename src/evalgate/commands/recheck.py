from evalgate.commands.shared import say


def run() -> None:
    """On GitHub, run the pull request's red check again after an approval.

    A review starts a run of its own, and the run of the push stays red. The action calls this once the check
    passes. It needs the permission `actions: write`.

    Example: evalgate check && evalgate recheck
    """
    from evalgate.hosts.github.reruns import rerun_red_check

    say(rerun_red_check())
