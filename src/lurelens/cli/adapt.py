"""`lurelens adapt`."""

from lurelens.cli import options
from lurelens.progress import tell


def adapt(
    data: options.Data,
    out: options.Out,
    model: options.Model = None,
    seed: options.Seed = 0,
    where: options.Where = None,
) -> None:
    """Correct a model with a few of your own mails, of one label or both. The original is not changed."""
    from lurelens.data.examples import read_examples
    from lurelens.model.folder import check_destination, open_folder
    from lurelens.train.adapt import run as adapting

    check_destination(out)
    folder = open_folder(model)
    print(adapting.adapt(read_examples(data, where or ()), folder, out, seed))
    tell(f"wrote {out}; use it with --model {out}")
