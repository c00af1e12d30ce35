"""The reference for a prefix route: plain transformers, given one row's embeddings at a time."""

import torch
from torch.nn.functional import cross_entropy

from couple.translate.engine import TorchEngine
from langbins.directions import Direction
from tests.systems import TEXTS, batch_of

ROWS = (0, 14, 47)


def plain_prompt(system, net, framing, source):
    """The embeddings of all that precedes the target, for a source with its control ids."""
    ids, embed = torch.as_tensor(source)[None], net.get_input_embeddings()
    states = system.memory(framing.route, ids, torch.ones_like(ids, dtype=torch.bool))
    around = framing.decoder.control.prefix_prompt.opening, framing.target.prefix
    before, after = (embed(torch.tensor([each])) for each in around)
    return torch.cat([before, states, after], 1)


def plain_logits(net, prompt, labels):
    written = net.get_input_embeddings()(labels[None, :-1])
    return net(inputs_embeds=torch.cat([prompt, written], 1), use_cache=False).logits[0, -len(labels) :]


@torch.no_grad()
def assert_as_in_transformers(system, net):
    """Compares the loss and the beam search of a padded batch, from English into German."""
    direction = Direction("en", "de")
    framing = system.eval().router.framing(direction, system.router.route_for(direction))
    texts = [[TEXTS[language][row] for row in ROWS] for language in direction]
    sources = list(map(framing.source.around, framing.encoder.source.encode(texts[0])))
    assert len(set(map(len, sources))) > 1
    prompts = [plain_prompt(system, net, framing, source) for source in sources]
    ends = [*framing.target.suffix, framing.decoder.control.end, *framing.decoder.control.other_ends]

    targets = [torch.tensor([*ids, ends[0]]) for ids in framing.decoder.target.encode(texts[1])]
    logits = torch.cat([plain_logits(net, *pair) for pair in zip(prompts, targets, strict=True)])
    loss = cross_entropy(logits, torch.cat(targets), reduction="sum")
    torch.testing.assert_close(system(batch_of(system, "en:de", ROWS))[0], loss, rtol=1e-4, atol=0)

    outputs = TorchEngine(system).generate(framing, sources, [4] * len(ROWS), beams=2)
    for prompt, output in zip(prompts, outputs, strict=True):
        # An output ends with the likeliest of the end tokens.
        endings = (torch.tensor([*output.ids, *[end] * (not output.cut)]) for end in ends)
        score = max(-cross_entropy(plain_logits(net, prompt, labels), labels) for labels in endings)
        assert abs(output.score - score) < 1e-3 and output.others
        if net.config.model_type != "rwkv":  # `generate` cannot reorder its state
            options = {"num_beams": 2, "max_new_tokens": 4, "do_sample": False, "eos_token_id": ends}
            mask = torch.ones(prompt.shape[:2], dtype=torch.long)
            [expected] = net.generate(inputs_embeds=prompt, attention_mask=mask, **options).tolist()
            assert output.ids == [token for token in expected if token not in ends]
