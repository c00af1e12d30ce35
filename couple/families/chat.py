"""Reads a tokenizer's chat template once, into the text that goes round every source."""

import re
from collections.abc import Iterable
from datetime import date
from typing import Any

from couple.families.control import Chat, ControlTokens
from couple.families.family import Files

PROMPT = "Translate this {source_name} text into {target_name}. Reply with the translation only.\n\n{source}"

# What stands in for each field while the template is rendered.
_SOURCE, _ANSWER = "Qsourceq", "Qanswerq"
_FIELDS = {"source": _SOURCE, "source_name": "Qfromq", "target_name": "Qintoq"}
# TranslateGemma's template looks the codes up, so two real languages stand in.
_CODES = {"source_lang_code": "is", "target_lang_code": "sw"}
_LOOKED_UP = {
    "Icelandic": "{source_name}",
    "Swahili": "{target_name}",
    "(is)": "({source_code})",
    "(sw)": "({target_code})",
}
# The names under which templates let thinking be switched off.
_NO_THINKING = {"enable_thinking": False, "thinking": False}
# Llama 3's templates would put today's date into every prompt.
_TODAY = re.compile(r"""strftime_now\((["'])(.*?)\1\)""")
_DAY = date(2024, 7, 26)
_MARKUP = re.compile(r"<.+>|\[.+\]")
_MARKED_CONTROL = re.compile(r"<[|｜].+[|｜]>")


def with_chat(control: ControlTokens, assets: Files, prompt: str | None) -> ControlTokens | None:
    """Adds the chat template to `control`, with `prompt` as the user's turn. Returns None if that fails."""
    chat = _read(assets.tokenizer, prompt)
    if chat is None:
        return None
    published, ids = assets.generation_config().eos_token_id, assets.tokenizer.get_vocab()
    named = assets.base_tokenizer.convert_ids_to_tokens(
        published if isinstance(published, list) else [published] * bool(published)
    )
    end, *others = dict.fromkeys(
        ids[token] for token in (chat.end, assets.tokenizer.eos_token, *named) if token in ids
    )
    update = {"chat": chat, "end": end, "other_ends": tuple(others), "ends_source": False, "prompt": prompt}
    # The template holds any start token.
    return control.model_copy(update=update | {"reads": dict.fromkeys(control.reads, ())})


def _read(tokenizer: Any, prompt: str | None) -> Chat | None:
    for question, fields in _questions(prompt):
        turns = [{"role": "user", "content": question}, {"role": "assistant", "content": _ANSWER}]
        asked = _rendered(tokenizer, turns[:1], add_generation_prompt=True)
        if asked.count(_SOURCE) == 1:
            before, found, after = _rendered(tokenizer, turns).partition(_ANSWER)
            return _chat(tokenizer, _until_the_answer(asked, before if found else ""), after, fields)
    return None


def _questions(prompt: str | None) -> Iterable[tuple[Any, dict[str, str]]]:
    """Yields the user's turn in each form, with the fields that replace its stand-ins once it is rendered.

    Most templates take text. TranslateGemma's takes the languages, and words the request itself.
    """

    def with_source(template: str) -> str:
        return template if "{source}" in template else template + "{source}"

    text = with_source(PROMPT if prompt is None else prompt).format(**_FIELDS)
    yield text, {stand_in: f"{{{field}}}" for field, stand_in in _FIELDS.items()}
    yield [{"type": "text", "text": _SOURCE, **_CODES}], _LOOKED_UP | {_SOURCE: with_source(prompt or "")}


def _rendered(tokenizer: Any, turns: list[dict[str, Any]], **options: Any) -> str:
    try:
        template = _TODAY.sub(lambda call: repr(_DAY.strftime(call[2])), tokenizer.get_chat_template())
        return tokenizer.apply_chat_template(
            turns, chat_template=template, tokenize=False, **options, **_NO_THINKING
        )
    except Exception:  # A template is a program, and refuses what it does not expect in any way.
        return ""


def _until_the_answer(asked: str, trained: str) -> str:
    """Chooses the text before the answer: as rendered for generation (`asked`), or in a whole chat."""
    more = trained[len(asked) :] if trained.startswith(asked) else ""
    if more == " " or more.strip():
        return trained
    # A model that always thinks is handed an empty thought.
    return asked + "\n</think>\n\n" if asked.rstrip().endswith("<think>") else asked


def _chat(tokenizer: Any, text: str, after_answer: str, fields: dict[str, str]) -> Chat:
    added = tokenizer.added_tokens_encoder
    # Such as Qwen's <think>, which its tokenizer does not mark as special.
    source = tokenizer.get_chat_template()
    controls = [
        token
        for token in sorted(added)
        if _MARKED_CONTROL.fullmatch(token) or (_MARKUP.fullmatch(token) and token in source)
    ]
    ending = [token for token in added if token.strip() and after_answer.lstrip().startswith(token)]
    template = text.rstrip(" ").replace("{", "{{").replace("}", "}}")
    for stand_in, field in fields.items():
        template = template.replace(stand_in, field)
    return Chat(
        template=template,
        end=max(ending, key=len, default=tokenizer.eos_token),
        controls=tuple(controls),
        source_lead=_lead(tokenizer, text.partition(_SOURCE)[0]),
        target_lead=_lead(tokenizer, text),
    )


def _lead(tokenizer: Any, before: str) -> str:
    """Returns the whitespace to prepend, so that a text is tokenised as it is after `before`."""
    if before.endswith(" "):
        return " "
    alone, behind = tokenizer(["a", before + "a"], add_special_tokens=False)["input_ids"]
    return "" if behind[-len(alone) :] == alone else "\n"
