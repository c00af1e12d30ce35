"""`python -m langbins cat FILE...` prints the rows as training reads them."""

import argparse
import errno
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Sequence

from langbins import formats
from langbins.corpus import Corpus, Note, Row, Skipped
from langbins.errors import InputError
from langbins.formats.arguments import listed, named_columns
from langbins.store.cleaning import normalise

# JSON escapes the other characters that a terminal would obey.
_CONTROLS = re.compile("[\x7f-\x9f]")


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_intermixed_args(argv)
    try:
        corpora = formats.from_arguments(
            options.files,
            languages=listed(options.languages),
            columns=named_columns(options.columns),
            encoding=options.encoding,
        )
        for corpus in corpora:
            _cat(corpus)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows's
            raise
        # The reader has seen enough. Python would flush into the closed pipe again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return 0


def _cat(corpus: Corpus) -> None:
    printed = 0
    drops: Counter[str] = Counter()
    first_lines: dict[str, int] = {}
    for unit in formats.read(corpus):
        if isinstance(unit, Note):
            print(f"{corpus.name}: {unit.text}", file=sys.stderr)
            continue
        record = _record(unit) if isinstance(unit, Row) else None
        if record:
            line = _CONTROLS.sub(
                lambda match: f"\\u{ord(match[0]):04x}",
                json.dumps(record, ensure_ascii=False, sort_keys=True),
            )
            sys.stdout.buffer.write(f"{line}\n".encode())
            printed += 1
        else:
            reason = unit.reason if isinstance(unit, Skipped) else "empty side"
            drops[reason] += 1
            first_lines.setdefault(reason, unit.line)
    sys.stdout.buffer.flush()
    for reason, count in drops.items():
        print(
            f"{corpus.name}: dropped {count}: {reason} (first on line {first_lines[reason]})", file=sys.stderr
        )
    if not printed:
        print(f"{corpus.name}: no rows", file=sys.stderr)


def _record(row: Row) -> dict[str, str] | None:
    """None for a row that has lost all its text, or all its translations."""
    texts = {language: text for language, raw in row.texts.items() if (text := normalise(raw))}
    if len(texts) < min(len(row.texts), 2):
        return None
    varieties = {language: normalise(name) for language, name in row.varieties.items() if language in texts}
    return texts | {f"{language}-dia": name for language, name in varieties.items() if name}


class _Once(argparse.Action):
    """Stores an option's value, and refuses a second one."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        options: argparse.Namespace,
        value: object,
        name: str | None = None,
    ) -> None:
        if getattr(options, self.dest) is not None:
            parser.error(f"{name} is given more than once. Give it once, as {name} {self.metavar}.")
        setattr(options, self.dest, value)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m langbins", description="Print a corpus as training reads it, one JSON object a line."
    )
    parser.add_argument("command", choices=["cat"])
    parser.add_argument("files", nargs="+", metavar="FILE", help="a corpus file, or LANG=FILE for plain text")
    parser.add_argument(
        "--languages",
        action=_Once,
        metavar="L,L",
        help="the languages to read; without a header, those of the columns in order",
    )
    parser.add_argument(
        "--columns",
        action=_Once,
        metavar="NAME=L,NAME=L",
        help="which column holds which language",
    )
    parser.add_argument(
        "--encoding", action=_Once, metavar="E", help="for files that are not UTF-8 or UTF-16, such as cp1252"
    )
    return parser


if __name__ == "__main__":
    sys.exit(main())
