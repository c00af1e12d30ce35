"""Measures what mending gains: a tiny new model, on English and French captions with a fifth spoiled.

python -m benchmarks.mending --data FOLDER --output FOLDER
"""

import argparse
import json
from pathlib import Path

import sacrebleu

import couple
from benchmarks.suspects import column, mended, spoiled

_ROWS, _STEPS = 4000, 400
_MODEL = {"width": 64, "encoder_layers": 1, "decoder_layers": 1, "heads": 2, "ffn": 256, "vocab_size": 1500}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    english, french, german = (column(options.data, f"multi30k/train.{code}") for code in ("en", "fr", "de"))
    sources, references = (column(options.data, f"multi30k/test.{code}") for code in ("en", "fr"))
    clean = list(zip(english, french, strict=True))[:_ROWS]
    bad, _ = spoiled(clean, german, options.seed)
    options.output.mkdir(parents=True, exist_ok=True)
    for name, rows in {"spoiled": bad, "mended": mended(bad), "clean": clean}.items():
        path = options.output / f"{name}.jsonl"
        path.write_text("".join(json.dumps({"en": one, "fr": other}) + "\n" for one, other in rows))
        spec = {
            "models": {"tiny": {"new": _MODEL}},
            "data": {"train": str(path), "directions": "en:fr"},
            "training": {"steps": _STEPS, "tokens_per_step": 768, "seed": options.seed},
        }
        translator = couple.load(couple.fit(spec, options.output / name))
        outputs = translator.translate(sources, "en", "fr", beams=1)
        score = sacrebleu.corpus_chrf(outputs, [references], word_order=2).score
        print(f"{name}: {len(rows):,} rows, chrF++ {score:.1f}", flush=True)


if __name__ == "__main__":
    main()
