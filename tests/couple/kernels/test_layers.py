import copy
import sys

import peft
import pytest
import torch
import transformers
from torch.distributed.fsdp import fully_shard
from torch.utils.flop_counter import FlopCounterMode

from couple.kernels import tune

pytestmark = pytest.mark.slow

PACKED = ["M2M100", "T5", "MT5"]
SOURCE = torch.tensor([[5, 6, 7, 8, 2], [9, 2, 1, 1, 1], [4, 4, 2, 1, 1]])
# The start token is the pad token, as in T5; the last row is nothing else.
TARGET = torch.tensor([[1, 3, 1, 1], [1, 7, 8, 9], [1, 1, 1, 1]])
REAL = torch.arange(4) < torch.tensor([[2], [4], [1]])


def build(family, rate=0.0, **settings):
    if "T5" in family:
        sizes = {"d_kv": 4, "d_ff": 24, "num_layers": 2, "num_heads": 2, "dropout_rate": rate}
    else:
        sizes = {"dropout": rate, "attention_dropout": rate, "activation_dropout": rate, "init_std": 0.3}
        for side in ("encoder", "decoder"):
            sizes |= {f"{side}_layers": 2, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 24}
            sizes[f"{side}_layerdrop"] = 0.0
    config = getattr(transformers, f"{family}Config")(
        vocab_size=12,
        d_model=16,
        pad_token_id=1,
        eos_token_id=2,
        decoder_start_token_id=1,
        **sizes | settings,
    )
    torch.manual_seed(0)
    return transformers.AutoModelForSeq2SeqLM.from_config(config).train()


def tuned(net):
    tune(net)
    return net


def with_lora(net, alpha=2):
    torch.manual_seed(0)
    config = peft.LoraConfig(r=2, lora_alpha=alpha, target_modules="all-linear", init_lora_weights=False)
    return peft.inject_adapter_in_model(config, net)


def states(net, source=SOURCE, target=TARGET):
    mask = source != 1
    memory = net.get_encoder()(input_ids=source, attention_mask=mask).last_hidden_state
    return net.get_decoder()(
        input_ids=target, encoder_hidden_states=memory, encoder_attention_mask=mask, use_cache=False
    ).last_hidden_state


def outcome(net, seed=0, forward=states):
    """The real tokens' states, and every gradient."""
    net.zero_grad()
    torch.manual_seed(seed)
    result = forward(net)[REAL]
    result.sin().sum().backward()
    return {"states": result} | {name: p.grad for name, p in net.named_parameters() if p.grad is not None}


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("family", [*PACKED, "UMT5", "Bart", "Marian"])
def test_training_gives_the_stock_states_and_gradients(family):
    assert_same(outcome(tuned(build(family))), outcome(build(family)))


@pytest.mark.parametrize("family", PACKED)
def test_the_dropout_path_computes_the_same_when_nothing_drops(family):
    assert_same(outcome(tuned(build(family, 1e-9))), outcome(build(family)))


@pytest.mark.parametrize("family", PACKED)
def test_a_batch_without_padding(family):
    source, target = SOURCE[:1], TARGET[1:2]
    assert_same(states(tuned(build(family)), source, target), states(build(family), source, target))


@pytest.mark.parametrize("family", PACKED)
def test_padding_costs_no_linear_products_and_other_models_stay_stock(family):
    def products(net):
        with FlopCounterMode(display=False) as counter:
            states(net)
        counts = counter.get_flop_counts()["Global"]
        return counts.get(torch.ops.aten.mm, 0) + counts.get(torch.ops.aten.addmm, 0)

    assert products(tuned(build(family))) < 0.7 * products(build(family))


@pytest.mark.parametrize(
    ("family", "setting"),
    [
        ("T5", "dropout_rate"),
        ("M2M100", "dropout"),
        ("M2M100", "attention_dropout"),
        ("M2M100", "activation_dropout"),
    ],
)
def test_dropout_is_as_strong_as_stock(family, setting):
    def spread(net):
        torch.manual_seed(0)
        with torch.no_grad():
            samples = states(net, SOURCE.repeat(1500, 1), TARGET.repeat(1500, 1)).unflatten(0, (1500, 3))
        return samples.var(0)[REAL].mean()

    stock = build(family, **{setting: 0.05})
    torch.testing.assert_close(spread(tuned(copy.deepcopy(stock))), spread(stock), rtol=0.05, atol=0)


def test_layerdrop_skips_the_layers_that_stock_skips():
    stock = build("M2M100", encoder_layerdrop=0.5, decoder_layerdrop=0.5)
    assert len(outcome(stock)) < len(outcome(build("M2M100")))
    assert_same(outcome(tuned(copy.deepcopy(stock))), outcome(stock))


@pytest.mark.parametrize("family", PACKED)
def test_evaluation_and_saving_are_stock(family, tmp_path):
    net, stock = tuned(build(family, 0.1)).eval(), build(family, 0.1).eval()
    assert torch.equal(states(net), states(stock))
    inputs = {"input_ids": SOURCE, "attention_mask": SOURCE != 1, "num_beams": 2, "max_new_tokens": 3}
    assert torch.equal(net.generate(**inputs), stock.generate(**inputs))
    net.save_pretrained(tmp_path)
    loaded = transformers.AutoModelForSeq2SeqLM.from_pretrained(tmp_path)
    assert type(loaded) is type(net)
    assert torch.equal(states(loaded), states(stock))


@pytest.mark.parametrize("family", ["M2M100", "T5"])
def test_other_calls_in_training_mode_run_the_stock_code(family):
    inputs = {"input_ids": SOURCE, "attention_mask": SOURCE != 1, "decoder_input_ids": TARGET}
    actual, expected = (
        net(**inputs, output_hidden_states=True) for net in (tuned(build(family)), build(family))
    )
    assert torch.equal(actual.logits, expected.logits)
    assert_same(actual.encoder_hidden_states, expected.encoder_hidden_states)


@pytest.fixture
def process_group(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")
    torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
    yield
    torch.distributed.destroy_process_group()


@pytest.mark.parametrize("family", ["M2M100", "T5"])
class TestTogetherWith:
    def test_a_deep_copy(self, family):
        original = tuned(build(family))
        twin = copy.deepcopy(original)
        for parameter in original.parameters():
            parameter.data.zero_()
        assert_same(outcome(twin), outcome(build(family)))

    @pytest.mark.parametrize("alpha", [2, 8])
    def test_lora_before_or_after(self, family, alpha):
        expected = outcome(with_lora(build(family), alpha))
        assert_same(outcome(tuned(with_lora(build(family), alpha))), expected)
        assert_same(outcome(with_lora(tuned(build(family)), alpha)), expected)

    def test_lora_on_weights_that_train_too(self, family):
        stock = with_lora(build(family)).requires_grad_()
        assert_same(outcome(tuned(copy.deepcopy(stock))), outcome(stock))

    @pytest.mark.filterwarnings("ignore:.*returned a view tensor")  # T5's position bias, handed on
    @pytest.mark.usefixtures("process_group")
    @pytest.mark.parametrize("adapted", [with_lora, copy.copy], ids=["lora", "plain"])
    def test_sharded_layers(self, family, adapted):
        net = tuned(adapted(build(family)))
        mesh = torch.distributed.init_device_mesh("cpu", (1,))
        for stack in (net.get_encoder(), net.get_decoder()):
            for layer in stack.block if family == "T5" else stack.layers:
                fully_shard(layer, mesh=mesh)
        actual = {name: getattr(part, "full_tensor", part.clone)() for name, part in outcome(net).items()}
        assert_same(actual, outcome(adapted(build(family))))

    def test_autocast(self, family):
        forward = torch.autocast("cpu", torch.bfloat16)(states)
        actual = outcome(tuned(build(family, 1e-9)), forward=forward)
        torch.testing.assert_close(actual["states"], outcome(build(family))["states"], rtol=0, atol=0.15)

    @pytest.mark.parametrize(("adapters", "alpha"), [(1, 2), (2, 1)])
    @pytest.mark.filterwarnings("ignore:Already found a `peft_config`")
    def test_lora_under_autocast(self, family, adapters, alpha):
        def adapted():
            # Rounding would switch a ReLU off, and its gradient with it.
            net = build(family, feed_forward_proj="gelu", activation_function="gelu")
            names = ["first", "second"][:adapters]
            for name in names:
                config = peft.LoraConfig(
                    r=2, lora_alpha=alpha, target_modules="all-linear", init_lora_weights=False
                )
                peft.inject_adapter_in_model(config, net, name)
            for layer in net.modules():
                if isinstance(layer, peft.tuners.lora.LoraLayer):
                    layer.set_adapter(names)
            return net

        expected = outcome(adapted())
        actual = outcome(tuned(adapted()), forward=torch.autocast("cpu", torch.float16)(states))
        assert actual.keys() == expected.keys()
        for name, values in expected.items():
            assert (actual[name] - values).norm() < 0.05 * values.norm(), name

    def test_compile_in_one_graph(self, family):
        forward = torch.compile(states, backend="eager", fullgraph=True)
        stock = with_lora(build(family))
        assert_same(outcome(tuned(copy.deepcopy(stock)), forward=forward), outcome(stock))

    def test_a_frozen_stack_on_an_accelerator(self, family, monkeypatch):
        net = tuned(build(family, 0.5)).eval()
        expected = states(net)[REAL]
        monkeypatch.setattr(transformers.PreTrainedModel, "device", torch.device("cuda"))
        assert_same(states(net)[REAL], expected)

    @pytest.mark.parametrize("training", [True, False])
    def test_no_value_is_read_by_the_host_of_an_accelerator(self, family, training):
        # A meta tensor has no values, so reading one raises.
        net = tuned(with_lora(build(family, 0.1))).train(training).to("meta")
        assert states(net, SOURCE.to("meta"), TARGET.to("meta")).shape == (3, 4, 16)


def test_an_untested_release_runs_the_stock_layers(monkeypatch):
    def replaced(net):
        return {type(module).__name__ for module in net.modules() if "forward" in vars(module)}

    monkeypatch.setattr("couple.kernels.products.USE_ONEDNN", False)
    assert replaced(tuned(with_lora(build("T5")))) == {"Dropout", "Linear", "T5Block", "T5Stack"}
    monkeypatch.setattr("couple.kernels.layers.package_version", lambda _: "5.270.0")
    assert replaced(tuned(with_lora(build("T5")))) == {"Dropout"}
