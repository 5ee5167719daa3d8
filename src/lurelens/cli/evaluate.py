"""`lurelens evaluate`."""

from collections.abc import Sequence
from pathlib import Path

import click

from lurelens.cli import options
from lurelens.errors import LurelensError


@click.command()
@options.data
@options.model
@options.file("--lures", help="JSON Lines of {id, lures}, for lure hit.")
@options.formats("json", "html")
@options.output
@options.folder("--reader", help="An independent model to read the chosen sentences; with --model, the bundled one.")
@options.where
@options.trust_auth
@options.profile
def evaluate(
    data: Sequence[Path],
    model: Path | None,
    lures: Path | None,
    format: str,
    output: Path | None,
    reader: Path | None,
    where: Sequence[str],
    trust_auth: Sequence[str],
    profile: Path | None,
) -> None:
    """Measure a model's verdicts and explanations on labelled mail."""
    import orjson

    from lurelens.bulk.output import check_output, empty, open_output
    from lurelens.data.labelled import read_labelled
    from lurelens.data.lures import read_lures
    from lurelens.evaluate.outcomes import judge_labelled
    from lurelens.evaluate.summary import summarise
    from lurelens.evaluate.tables import to_text
    from lurelens.judge.judge import Judge
    from lurelens.model.folder import open_folder
    from lurelens.progress import track
    from lurelens.scanner import Scanner

    check_output(output, [*data, lures, model, reader, profile])
    scanner = Scanner(model, trust_auth=trust_auth, profile=profile)
    judge = Judge(open_folder(model))
    independent = Judge(open_folder(reader)) if reader or model else None
    known = read_lures(lures) if lures else {}
    outcomes = list(track(judge_labelled(read_labelled(data, where), scanner, judge, known, independent), "Judging"))
    if not outcomes:
        raise LurelensError("the data holds no labelled mail")
    results = summarise(outcomes, scanner.model_name, judge.folder.settings.classes)
    if format == "html":
        from lurelens.evaluate.page import to_html

        content = to_html(results, outcomes).encode()
    elif format == "json":
        content = orjson.dumps(results, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    else:
        content = to_text(results).encode()
    with open_output(output) as stream:
        empty(stream, output)
        stream.write(content)
