"""Fetches a pretrained model's files from the hub or a folder, and loads its config and tokenizer."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers
from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

from couple.environment import default_variables
from couple.families import require_supported
from couple.families.m2m import Nllb
from couple.pretrained.downloads import complete
from couple.pretrained.source import Source
from langbins.errors import InputError

# A model loads without any one of these, and then frames or tokenises its text differently.
_OPTIONAL_FILES = (
    *("tokenizer_config.json", "tokenizer.json", "special_tokens_map.json", "added_tokens.json"),
    *("chat_template.jinja", "generation_config.json"),
)
# Without it, loading an older checkpoint asks the hub, from a thread, to convert it.
_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"
_LOG_IN = "log in with `hf auth login`, or set HF_TOKEN"


def load_config(source: Source) -> Any:
    settings, _ = fetch(_config_dict, source)
    require_supported(source.name, settings.get("model_type"))
    return fetch(transformers.AutoConfig.from_pretrained, source, trust_remote_code=False)


def load_tokenizer(source: Source) -> Any:
    return fetch(_whole_tokenizer, source)


def load_generation_config(source: Source) -> Any:
    return fetch(_generation_config, source)


def pinned_revision(source: Source) -> str | None:
    """The commit that a hub name and revision stand for on this machine; None for a folder."""
    if Path(source.name).is_dir():
        return None
    return Path(fetch(transformers.utils.cached_file, source, filename="config.json")).parent.name


def fetch(load: Callable[..., Any], source: Source, **options: Any) -> Any:
    """Calls `load` on the disk's files. It asks the hub only for a missing one: there may be no network."""
    is_folder = Path(source.name).is_dir()
    if not is_folder and Path(source.name).is_absolute():
        raise InputError(
            f"There is no model folder {source.name}. Correct the path or, if a run's model has moved, "
            "give --model NAME=PATH."
        )
    if not is_folder:
        options["revision"] = source.revision
    for local in (True,) if is_folder else (True, False):
        try:
            with _loading():
                return load(source.name, local_files_only=local, **options)
        except InputError:
            raise
        except Exception as error:  # Each file format and transport fails with types of its own.
            explained = _explained(source.name, error)
            if not isinstance(error, OSError):
                break
    raise InputError(f"Cannot load the model {source.name}: {explained}")


@contextmanager
def without_bars() -> Iterator[None]:
    """Hides the bars that transformers draws in loading and saving weights, but not those of downloads."""
    earlier = transformers.logging.set_tqdm_hook(
        lambda bar, given, named: bar(*given, **named | {"disable": True})
    )
    try:
        yield
    finally:
        transformers.logging.set_tqdm_hook(earlier)


@contextmanager
def _loading() -> Iterator[None]:
    with default_variables({_NO_CONVERSION: "1"}), without_bars(), warnings.catch_warnings():
        # Marian's tokenizer asks for this package, and never uses it to tokenise.
        warnings.filterwarnings("ignore", "Recommended: pip install sacremoses")
        yield


def _explained(name: str, error: BaseException) -> str:
    """Says why a model did not load, and what to do about it."""
    causes = [error]
    while earlier := causes[-1].__cause__ or causes[-1].__context__:
        causes.append(earlier)
    if any(isinstance(cause, GatedRepoError) for cause in causes):
        return f"it is gated. Accept its terms on its page of the Hugging Face hub, then {_LOG_IN}."
    if any(isinstance(cause, RepositoryNotFoundError) for cause in causes):
        return (
            "the hub shows no such model. There is no such folder either. Check the name. "
            f"If the model is private, {_LOG_IN}."
        )
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    if Path(name).is_dir():
        return (
            f"{cause}. It must hold what `save_pretrained` writes for a model and its tokenizer. "
            'A spec names a model of a run or a pack as {"run": DIR, "model": NAME}.'
        )
    return (
        f"{cause}. There is no such folder either. Check the name, and run the command again if a download "
        "broke off. Without a network, run `couple check` elsewhere first, or give a folder."
    )


def _config_dict(name: str, **options: Any) -> tuple[dict[str, Any], Any]:
    settings, rest = transformers.PreTrainedConfig.get_config_dict(name, **options)
    if not settings:
        raise OSError("It has no config.json")
    return settings, rest


def _generation_config(name: str, **options: Any) -> Any:
    try:
        return transformers.GenerationConfig.from_pretrained(name, **options)
    except OSError:  # Older checkpoints hold these settings in config.json.
        return transformers.GenerationConfig.from_dict(_config_dict(name, **options)[0])


def _whole_tokenizer(name: str, **options: Any) -> Any:
    def load() -> Any:
        try:
            return transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False, **options)
        except (TypeError, ValueError, AttributeError) as error:  # Its class was given None for a file.
            raise OSError(f"Its tokenizer does not load: {error}") from error

    tokenizer = load()
    if complete(name, options.get("revision"), [*_OPTIONAL_FILES, *tokenizer.vocab_files_names.values()]):
        tokenizer = load()
    # Without its files, a tokenizer loads all the same, with nothing but special tokens.
    if len(tokenizer) - len(tokenizer.all_special_tokens) < 8:
        raise OSError("It has no tokenizer files")
    if type(tokenizer).__name__ == "NllbTokenizer" and not Nllb().has_tags(tokenizer):
        raise OSError("Its tokenizer.json is missing, which alone numbers the language tags")
    return tokenizer
