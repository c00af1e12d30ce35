import json
import shutil

import pytest
import torch

import couple as api
from couple.distributed.deepspeed import engine_settings
from tests import tiny
from tests.commands import SAMPLES, couple, events, train, write_spec
from tests.couple.train.plain import plain_first_step
from tests.couple.train.small import (
    assert_close,
    assert_same,
    logged,
    moments,
    spec,
    stored_training,
    train_forked,
    weights,
)

pytestmark = pytest.mark.slow

STAGE_3 = {
    "zero_optimization": {
        "stage": 3,
        "offload_optimizer": {"device": "cpu", "pin_memory": True},
        "offload_param": {"device": "cpu"},
        "stage3_max_live_parameters": 1e9,
    },
    "fp16": {"enabled": "auto", "loss_scale": 0},
    "optimizer": {"type": "AdamW", "params": {"lr": 0.02, "betas": [0.8, 0.99], "eps": "auto"}},
    "scheduler": {"type": "WarmupDecayLR", "params": {"warmup_num_steps": 2, "total_num_steps": 6}},
    "gradient_clipping": 0.5,
    "train_batch_size": "auto",
}
# The same, as a spec says it.
BY_HAND = {"lr": 0.02, "betas": [0.8, 0.99], "warmup": 2, "steps": 6, "clip_norm": 0.5}
RECORDS = {"valid": True, "valid_steps": 3, "save_steps": 3, "average": 2}


def mapped(config):
    pairs = (setting.removeprefix("training.").split("=") for setting in engine_settings(config))
    return {key: json.loads(value) for key, value in pairs}


def zero(**options):
    return {"zero_optimization": options}


def scheduled(kind, **params):
    return {
        "optimizer": {"type": "adam", "params": {"lr": 0.1}},
        "scheduler": {"type": kind, "params": params},
    }


def batches(batch=None, micro=None, passes=None):
    keys = ("train_batch_size", "train_micro_batch_size_per_gpu", "gradient_accumulation_steps")
    return dict(zip(keys, (batch, micro, passes), strict=True))


@pytest.mark.parametrize(
    ("config", "settings", "idle"),
    [
        (zero(stage=0), {"sharding": False}, ""),
        (zero(stage=2, overlap_comm=True), {"sharding": True}, "zero_optimization.overlap_comm"),
        (zero(stage=2, cpu_offload=True), {"sharding": True, "offload": True}, ""),
        (zero(stage="auto", offload_param={"device": "none"}), {"offload": False}, ""),
        (
            zero(offload_optimizer={"device": "nvme", "nvme_path": "/x"}, offload_param={"device": "none"}),
            {"offload": True},
            "zero_optimization.offload_optimizer.nvme_path",
        ),
        ({"zero_optimization": True}, {"sharding": True}, ""),
        ({"fp16": {"enabled": False}, "bf16": {"enabled": True}}, {"precision": "bf16"}, ""),
        ({"fp16": {"enabled": "True", "hysteresis": 2}}, {"precision": "fp16"}, "fp16.hysteresis"),
        ({"fp16": {"enabled": False}}, {"precision": "fp32"}, ""),
        ({"fp16": {"enabled": False}, "bf16": {"enabled": "auto"}}, {}, ""),
        ({"torch_autocast": {"enabled": True, "dtype": "bfloat16"}}, {"precision": "bf16"}, ""),
        (
            {"optimizer": {"params": {"eps": "1e-6", "weight_decay": 0, "adam_w_mode": False}}},
            {"eps": 1e-6, "weight_decay": 0},
            "optimizer.params.adam_w_mode",
        ),
        ({"optimizer": {"type": "AdamW", "params": {"lr": "auto"}}}, {"optimizer": "adamw"}, ""),
        ({"optimizer": {"type": "Lamb", "params": {"lr": 0.1}}}, {}, "optimizer.type, optimizer.params.lr"),
        (
            scheduled("WarmupLR", warmup_min_lr=0, warmup_max_lr=0.2, warmup_num_steps=5, warmup_type="log"),
            {"optimizer": "adamw", "lr": 0.2, "schedule": "constant", "warmup": 5},
            "optimizer.params.lr, scheduler.params.warmup_type",
        ),
        (
            scheduled("WarmupDecayLR", warmup_max_lr="auto", total_num_steps="auto", warmup_type="linear"),
            {"optimizer": "adamw", "lr": 0.1, "schedule": "linear"},
            "",
        ),
        (
            scheduled("WarmupCosineLR", total_num_steps=1e3, cos_min_ratio=0.1),
            {"optimizer": "adamw", "lr": 0.1, "schedule": "cosine", "steps": 1000},
            "scheduler.params.cos_min_ratio",
        ),
        (
            scheduled("OneCycle", cycle_max_lr=1),
            {"optimizer": "adamw", "lr": 0.1},
            "scheduler.type, scheduler.params.cycle_max_lr",
        ),
        (batches(64, 4, 8), {"sentences_per_step": 64, "sentences_per_sub_batch": 4}, ""),
        (batches(None, 4, 8), {"sentences_per_step": 64, "sentences_per_sub_batch": 4}, ""),
        (batches(64, "auto", 8), {"sentences_per_step": 64, "sentences_per_sub_batch": 4}, ""),
        (batches(None, 4), {"sentences_per_step": 8, "sentences_per_sub_batch": 4}, ""),
        (batches("auto", 4, "auto"), {"sentences_per_sub_batch": 4}, ""),
        (batches("auto", "auto", 8), {}, "gradient_accumulation_steps"),
        (
            {"steps_per_print": 7, "tensorboard": {"enabled": True}, "gradient_cliping": 1},
            {"log_steps": 7, "trackers": ["tensorboard"]},
            "gradient_cliping",
        ),
    ],
)
def test_each_key_becomes_a_setting_or_is_named(config, settings, idle, monkeypatch, capsys):
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert mapped(config) == settings
    said = capsys.readouterr().err
    assert f"no effect: {idle}." in said if idle else "no effect" not in said
    assert all(f"training.{key}=" in said for key in settings)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it_means_the_same(tmp_path, encoding):
    text = "// Stage 3\n" + json.dumps(STAGE_3, indent=2)[:-2] + ",\n}"
    (tmp_path / "ds.json").write_text(text, encoding, newline="\r\n")
    assert mapped(tmp_path / "ds.json") == mapped(STAGE_3) != {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "There is no DeepSpeed config"),
        ("", "must hold one JSON object"),
        ('{"fp16": {"enabled" true}}', "line 1"),
        ('{"zero_optimization": {"stage": 4}}', "zero_optimization.stage cannot be 4"),
        ('{"gradient_clipping": -1}', "gradient_clipping cannot be -1"),
        ('{"optimizer": {"params": {"betas": [0.9]}}}', "optimizer.params.betas cannot be [0.9]"),
        ('{"train_batch_size": 0}', "train_batch_size cannot be 0"),
        ('{"fp16": {"enabled": true}, "bf16": {"enabled": true}}', "both fp16 and bf16"),
    ],
)
def test_a_mistake_is_named_by_its_own_key(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "ds.json").write_text(text)
    assert cause in train(tmp_path / "run", spec(), "--deepspeed", tmp_path / "ds.json", status=2).err
    assert not (tmp_path / "run").exists()


def launched_with(monkeypatch, *options):
    """Sets the variables that accelerate's own code makes of these options."""
    from accelerate.commands import launch

    arguments = launch.launch_command_parser().parse_args(
        [*map(str, options), "--main_process_port=0", "x.py"]
    )
    arguments, _, _ = launch._validate_launch_command(arguments)
    arguments.deepspeed_fields_from_accelerate_config = ""
    if arguments.use_deepspeed:
        _, variables = launch.prepare_deepspeed_cmd_env(arguments)
    else:
        variables = launch.prepare_multi_gpu_env(arguments)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(
    ("options", "settings", "idle"),
    [
        ("--use_deepspeed", {"sharding": True}, None),
        (
            "--use_deepspeed --zero_stage 0 --offload_param_device cpu --gradient_clipping 2 "
            "--zero3_init_flag true",
            {"sharding": False, "offload": True, "clip_norm": 2},
            "ACCELERATE_DEEPSPEED_ZERO3_INIT",
        ),
        ("--use_fsdp", {"sharding": True}, "FSDP_USE_ORIG_PARAMS"),
        ("--use_fsdp --fsdp_sharding_strategy NO_SHARD", {"sharding": False}, "FSDP_VERSION"),
        (
            "--use_fsdp --fsdp_version 2 --fsdp_offload_params true --fsdp_activation_checkpointing true",
            {"sharding": True, "offload": True, "gradient_checkpointing": True},
            "FSDP_VERSION",
        ),
    ],
)
def test_the_options_of_accelerate_launch_become_settings(options, settings, idle, monkeypatch, capsys):
    launched_with(monkeypatch, *options.split())
    assert mapped(None) == settings
    warning = capsys.readouterr().err.partition("no effect")[2]
    assert idle in warning if idle else not warning


def test_the_launcher_fills_in_only_what_its_file_leaves_open(tmp_path, monkeypatch, capsys):
    config = write_spec(tmp_path / "ds.json", zero(stage=0) | batches(None, 2, "auto"))
    options = ["--deepspeed_config_file", config, "--zero_stage", 3, "--gradient_accumulation_steps", 5]
    launched_with(monkeypatch, "--use_deepspeed", *options)
    assert mapped(None) == {"sharding": False, "sentences_per_step": 10, "sentences_per_sub_batch": 2}
    assert "no effect: ACCELERATE_DEEPSPEED_ZERO_STAGE." in capsys.readouterr().err


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return write_spec(tmp_path_factory.mktemp("config") / "ds_config.json", STAGE_3)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    run = tmp_path_factory.mktemp("plain") / "run"
    train(run, spec(**RECORDS, **BY_HAND), "--device", "cpu")
    return run


@pytest.fixture(scope="module")
def offloaded(tmp_path_factory, config):
    run = tmp_path_factory.mktemp("offloaded") / "run"
    said = train_forked(run, spec(**RECORDS), 2, "--deepspeed", config)
    assert said.count("training.sharding=true") == said.count("zero_optimization.stage3_max_live") == 1
    return run


def back_at_step_3(source, run):
    return shutil.copytree(source, run, ignore=shutil.ignore_patterns("step-0000006", "averaged"))


def test_stage_3_with_offload_follows_the_plain_loss_curve(plain, offloaded):
    assert stored_training(offloaded) == stored_training(plain) | {"sharding": True, "offload": True}
    assert_close(offloaded, plain)
    for kind in ("validation", "average"):
        scores = [[event["score"] for event in events(run, kind)] for run in (offloaded, plain)]
        assert scores[0] == pytest.approx(scores[1], rel=1e-3) and scores[0]


def test_stage_3_with_offload_resumes_exactly_under_accelerate(offloaded, config, tmp_path, monkeypatch):
    launched_with(monkeypatch, "--use_deepspeed", "--deepspeed_config_file", config)
    run = back_at_step_3(offloaded, tmp_path / "run")
    assert "Resuming from" in train_forked(run, spec(**RECORDS), 2, "--local_rank=0")
    assert_same(run, offloaded)


def test_one_process_offloads_too(tmp_path):
    """On the GPU, where there is one."""
    common = spec(dropout=0, deterministic=True, **RECORDS)
    plain = api.fit(spec(dropout=0, deterministic=True, **RECORDS, **BY_HAND), tmp_path / "plain")
    run = api.fit(common, tmp_path / "run", deepspeed=STAGE_3)
    assert not torch.distributed.is_initialized()
    assert_close(run, plain)
    assert_same(api.fit(common, back_at_step_3(run, tmp_path / "again"), deepspeed=STAGE_3), run)


def test_betas_and_eps_reach_the_optimizer(tmp_path):
    """After one step, the moments are the gradient and its square, times one minus their betas."""
    alone = spec(dropout=0, steps=2, clip_norm=None, weight_decay=0, warmup=0, save_steps=1, ngram_rate=0)
    alone["models"].pop("czech")
    alone["data"]["directions"] = ["en:de"]
    config = {"optimizer": {"params": {"betas": [0.5, 0.75], "eps": 0.25}}}
    run = api.fit(alone, tmp_path / "run", deepspeed=config, device="cpu")
    first, second = moments(run, 1), moments(run, 2)
    for name, gradient in plain_first_step(alone)[1].items():
        torch.testing.assert_close(first[f"{name}.exp_avg"], 0.5 * gradient, atol=1e-6, rtol=1e-3)
        torch.testing.assert_close(first[f"{name}.exp_avg_sq"], 0.25 * gradient**2, atol=1e-9, rtol=1e-3)
        mean, square = second[f"{name}.exp_avg"] / (1 - 0.5**2), second[f"{name}.exp_avg_sq"] / (1 - 0.75**2)
        moved = weights(run, 1)[name] - weights(run, 2)[name]
        torch.testing.assert_close(moved, logged(run, "lr")[1] * mean / (square.sqrt() + 0.25))


def test_a_batch_in_sentences_replaces_the_specs_tokens_and_set_overrules_it(tmp_path):
    run, config = tmp_path / "run", write_spec(tmp_path / "ds.json", batches(12) | {"gradient_clipping": 3})
    options = ["--deepspeed", config, "--set", "training.clip_norm=2"]
    train(run, spec(), *options, "--stop-after", 1)
    couple("train", "--continue-training", run, *options, "--stop-after", 2)
    train(run, spec(), *options)
    # 24 rows in three directions.
    assert logged(run, "epoch") == [1] * (72 // 12) + [2] * 2
    assert stored_training(run)["clip_norm"] == 2


def test_add_language_takes_a_config(tmp_path, config):
    files = [SAMPLES / "valid.en", SAMPLES / "valid.cs"]
    options = ["--output", tmp_path / "run", "--deepspeed", config, "--stop-after", 1]
    couple("add-language", tiny.folder("t5"), "--language", "cs", "--data", *files, *options)
    assert stored_training(tmp_path / "run").items() >= (BY_HAND | {"offload": True}).items()
    assert logged(tmp_path / "run", "lr") == [0.01]
