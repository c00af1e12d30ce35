"""Mends the data of an addition, before any of it is held out."""

from dataclasses import replace
from pathlib import Path

from couple.adding.corpus import own_codes
from couple.adding.recipe import Recipe
from couple.audit.suspects import compare, counted
from couple.console import say, warn
from langbins.store import Store
from langbins.store.mends import Mend, as_text, mended, read_mends
from langbins.table import Table


def with_mends(recipe: Recipe, named: str | None, own: Path, store: Store) -> tuple[Recipe, str]:
    """Returns the recipe with mended tables, and what to write to `own`, the run's file of mends.

    `named` is `data.clean.mends` after the user's settings. Rows are judged only if it is still `own`.
    """
    if named is None:
        return recipe, ""
    is_own = Path(named).resolve() == own.resolve()
    corrections = [each.table for each in recipe.data if each.corpus in recipe.addition.corrections]
    tables = [table for table in recipe.sentences if table not in corrections]
    mends = _found(recipe, tables, own) if is_own else read_mends(Path(named))
    data = [
        replace(each, table=mended(each.table, mends, store)) if each.table in tables else each
        for each in recipe.data
    ]
    return replace(recipe, data=data), as_text(mends) if is_own else ""


def _found(recipe: Recipe, tables: list[Table], path: Path) -> list[Mend]:
    mends = []
    for each in compare([(table, _used(recipe, table)) for table in tables]):
        own = list(each.mends())
        for sentence in each.slips():
            say(sentence)
        if changed := [mend.reason for mend in own if mend.now]:
            say(f"{each.name}: mended {counted(changed)}.")
        if left_out := [mend.reason for mend in own if not mend.now]:
            say(f"{each.name}: set aside {counted(left_out)}.")
        if doubtful := [one.reason for one in each.suspects if not one.is_sure]:
            tell = warn if 2 * len(doubtful) > len(each.table) else say
            tell(f"{each.name}: kept {counted(doubtful)} in doubt, which `couple check --suspects` lists.")
        mends += own
    if mends:
        say(f"Your files stay as they are. {path} lists the changes; --set data.clean.mends=null makes none.")
    return mends


def _used(recipe: Recipe, table: Table) -> list[str]:
    """Returns the table's languages that training reads. The first keeps its text where a pair is bad.

    That is the new language, but not in a family, whose other languages would train on the bad text.
    """
    used = {code for direction in recipe.directions for code in direction}
    used |= {code for code in table.columns if recipe.taught and recipe.base.can_read(code)}
    own = list(own_codes(recipe.languages, table))
    others = [code for code in table.columns if code not in own and code in used]
    is_family = len(set(own_codes(recipe.family.languages, table).values())) > 1
    if not (own or recipe.addition.reader):
        return []
    return others + own if is_family else own + others
