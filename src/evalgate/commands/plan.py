from evalgate.commands.shared import (
    OutputOption,
    PageFormat,
    PageFormatOption,
    RootOption,
    TaskArgument,
    emitter,
    page_renderers,
)


def run(
    task: TaskArgument, root: RootOption = None, shown: PageFormatOption = PageFormat.text, outputs: OutputOption = None
) -> None:
    """Show the cases that each requirement needs, and the tightest limits that today's judge can hold.

    Example: evalgate plan refusal
    """
    from evalgate.advice.plan import plan_task
    from evalgate.config.workspace import open_workspace
    from evalgate.render.advice import plan_page

    emit = emitter(page_renderers(plan_page), shown, outputs, root)
    with open_workspace(root) as workspace:
        emit(plan_task(workspace.load().valid(), task))
