"""How every command reads its options."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from langbins.errors import InputError


class Command(TyperCommand):
    """Refuses a repeated option that takes one value, since the parser would keep only the last.

    An option that is shown as `FILE...` takes several values at once, so that a shell's `train.*` works.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread = self._spread(args)
        for option, count in Counter(self.make_parser(ctx).parse_args(list(spread))[2]).items():
            if count > 1 and not (option.multiple or option.is_eager):
                name = " or ".join([*option.opts, *option.secondary_opts])
                form = f", as {name} {option.metavar}" if "," in (option.metavar or "") else ""
                raise InputError(f"{name} is given {count} times. Give it once{form}.")
        return super().parse_args(ctx, spread)

    def _spread(self, args: list[str]) -> list[str]:
        """Turns `--data a b` into `--data a --data b`, and `--language a, b` into `--language a,b`."""
        lists = [name for each in self.params if "," in (each.metavar or "") for name in each.opts]
        several = [name for each in self.params if (each.metavar or "").endswith("...") for name in each.opts]
        spread: list[str] = []
        option = ""
        for argument in args:
            if argument.startswith("-"):
                option = argument.partition("=")[0]
            elif option in lists and (spread[-1].endswith(",") or argument.startswith(",")):
                argument = spread.pop() + argument
            elif option in several and spread[-1] != option:
                spread.append(option)
            spread.append(argument)
        return spread
