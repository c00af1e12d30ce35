"""`align`, which makes a corpus of two documents."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from couple.api.arguments import AnyPath, Names, as_list, public
from couple.console import say, warn
from couple.progress import ProgressCallback
from langbins.errors import InputError

# Pairs with a lower score are worth a look.
_DOUBTFUL = 0.9


@public
def align(
    first: AnyPath,
    second: AnyPath,
    *,
    languages: Names,
    output: AnyPath,
    sentences: bool = False,
    model: AnyPath | None = None,
    column: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
    device: str | None = None,
    progress: ProgressCallback | None = None,
) -> dict[str, Any]:
    """Pairs the sentences of two documents, or of two folders, into a table that reads as a corpus.

    Returns how many "pairs" there are and how many are "doubtful", the sentences left "unpaired" by language,
    and the files that were "left_out".
    """
    from couple.alignment.documents import aligned, header, paired_files, read_document
    from couple.alignment.review import check_output, write_review
    from langbins.languages import canonical

    codes = [canonical(code) for code in as_list(languages)]
    if len(codes) != 2 or codes[0] == codes[1]:
        raise InputError("Give --languages the two documents' languages in order, as in en,et.")
    roots = Path(first), Path(second)
    files, lone = paired_files(*roots, codes)
    check_output(Path(output), [*lone, *(path for both in files for path in both)], overwrite=overwrite)

    def read(path: Path, at: int) -> Any:
        name = path.relative_to(roots[at]).as_posix() if roots[at].is_dir() else path.name
        return read_document(path, name, codes[at], is_split=sentences, column=column, encoding=encoding)

    documents = [(read(one, 0), read(other, 1)) for one, other in files]
    results = aligned(documents, _translation(model, codes, device) if model else None)
    unrelated = {both: each for both, each in zip(files, results, strict=True) if not each.pairs}
    problems = [
        f"{one} and {other} seem to be no translations of each other."
        if each.first.sentences and each.second.sentences
        else f"{other if each.first.sentences else one} holds no text."
        for (one, other), each in unrelated.items()
    ]
    if len(unrelated) == len(files):
        advice = (
            "" if model else " If they are very short, align several at once as two folders, or give --model."
        )
        raise InputError(f"{' '.join(problems[:3])} Check the files.{advice}")
    for problem in [*problems, *(f"{path} has no namesake in the other folder." for path in lone)]:
        warn(f"Left out: {problem}")

    rows = [row for each in results if each.pairs for row in each.rows()]
    write_review(Path(output), header(codes), rows)
    scores = [row[0] for row in rows if isinstance(row[0], float)]
    doubtful = sum(score < _DOUBTFUL for score in scores)
    unpaired = {code: sum(not row[2 - at] for row in rows) for at, code in enumerate(codes)}
    say(
        f"{output} has {len(scores):,} pairs. Look over the {doubtful:,} that score under {_DOUBTFUL}. "
        f"Sentences with no partner: {', '.join(f'{count:,} in {code}' for code, count in unpaired.items())}."
    )
    left_out = [str(path) for path in (*lone, *(path for both in unrelated for path in both))]
    return {"pairs": len(scores), "doubtful": doubtful, "unpaired": unpaired, "left_out": left_out}


def _translation(
    model: AnyPath, codes: Sequence[str], device: str | None
) -> Callable[[Sequence[str]], list[str]]:
    from couple.api.translation import load

    translator = load(model, device=device)
    return lambda texts: translator.translate(texts, codes[0], codes[1], beams=1)
