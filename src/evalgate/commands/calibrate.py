import typer

from evalgate.commands.shared import (
    NameArgument,
    OutputOption,
    PageFormat,
    PageFormatOption,
    RootOption,
    emitter,
    page_renderers,
)
from evalgate.model.decision import EXIT_CODES


def run(
    name: NameArgument, root: RootOption = None, shown: PageFormatOption = PageFormat.text, outputs: OutputOption = None
) -> None:
    """Propose the thresholds that meet the policy with the fewest referrals. It never reads the holdout.

    Example: evalgate calibrate smaller-model
    """
    from evalgate.advice.calibrate import calibrate_record
    from evalgate.config.workspace import open_workspace
    from evalgate.render.advice import calibration_page

    emit = emitter(page_renderers(calibration_page), shown, outputs, root)
    with open_workspace(root) as workspace:
        project = workspace.load().valid()
        result = calibrate_record(project, project.record(name))
    emit(result)
    raise typer.Exit(0 if result.meets_policy else EXIT_CODES["inconclusive"])
