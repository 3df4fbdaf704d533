"""What the two papers did, as far as they and their authors' code say. `departures` compares a
run with this. Where a paper is silent, the value is the one that `transformers` uses by default."""

from dataclasses import dataclass
from typing import Any

from genvsdisc.config.axes import Axes
from genvsdisc.data.catalogue import NINE

Allowed = dict[str, tuple[Any, ...]]  # the values that each setting may have


@dataclass(frozen=True)
class Protocol:
    grid: Axes
    recipes: dict[str, Allowed]  # by paradigm


SHAPES = {  # layers, width, heads
    "small": (1, 64, 1),
    "medium": (6, 384, 6),
    "large": (12, 768, 12),
    "gpt2_large": (36, 1280, 20),
    "gpt2_xl": (48, 1600, 25),
    "pretrained": (12, 768, 12),
}
CHECKPOINTS = {"bert": "google-bert/bert-base-uncased", "gpt2": "openai-community/gpt2"}
TEXT: Allowed = {"max_length": (512,), "precision": ("fp32",)}
ATTACK: Allowed = {"likelihood": ("mean",), "trees": (100,), "depth": (3,), "learning_rate": (0.1,)}
N_TRAIN = (128, 256, 512, 1024, 2048, 4096, "full")

_USUAL: Allowed = {
    "label_weight": (1,),
    "steps": (None,),
    "patience": (None,),
    "validations": (None,),
    "validation_growth": (0,),
    "learning_rate": (1e-5, 2e-5, 3e-5, 4e-5, 5e-5),  # with the next, the search of appendix B.1
    "batch_size": (32, 64, 128, 256),
    "muon_rate": (None,),
    "warmup_steps": (0,),
    "decay": ("none", "linear"),
    "weight_decay": (0, 0.01),
    "clip_norm": (1,),
    "dropout": (0.1,),
    "init_std": (0.02,),
    "ema": (0,),
}
_PATIENT: Allowed = {"keep": ("val_f1",), "patience": (10,), "patience_from": ("start",)}
# Appendix B.1 trains these two for all of their epochs, and does not say which weights it keeps.
_EITHER: Allowed = {"keep": ("val_loss", "last")}
_MASKED: Allowed = {"mask_rate": (0.15,)}

MEMBERSHIP = Protocol(
    Axes(datasets=NINE, sizes=("small", "medium", "large"), n_train=N_TRAIN, seeds=(0, 1, 2, 3, 4)),
    {
        "disc": _USUAL | _EITHER | {"epochs": (30,)},
        "ar": _USUAL | _PATIENT | {"epochs": (100,), "prior": ("learned",)},
        "par": _USUAL | _PATIENT | {"epochs": (100,)},
        "mlm": _USUAL | _EITHER | _MASKED | {"epochs": (200,)},
        "diff": _USUAL
        | {
            "denoiser": ("dit",),
            "label_init_std": (0,),
            "noise": ({"schedule": "geometric", "sigma_min": 1e-4, "sigma_max": 20},),
            "epochs": (None,),
            "steps": (200_000,),
            "keep": ("last",),
            "learning_rate": (3e-4,),
            "batch_size": (64,),
            "warmup_steps": (2500,),
            "ema": (0.9999,),
        },
    },
)

_STYLED: Allowed = _USUAL | _PATIENT
_STYLED |= {"epochs": (200,), "learning_rate": (2e-5,), "batch_size": (32,), "warmup_steps": (100,)}
SHORTCUT = Protocol(
    Axes(
        datasets=("sst2",),
        sizes=("small", "medium", "large", "pretrained"),
        n_train=N_TRAIN,
        seeds=(40,),
    ),
    {
        "disc": _STYLED,
        "ar": _STYLED | {"prior": ("uniform",)},
        "par": _STYLED,
        "mlm": _STYLED | _MASKED,
    },
)

# The membership paper's Table 22.
LDA: Allowed = {
    "toy": ({"sigma": 0.15, "sigma_noise": 1, "outlier_scale": 10, "n_test": 4000},),
    "d": ((16, 64, 256),),
    "n_train": ((50, 200), (50, 200, 2000)),
    "mu": ((0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5),),
    "priors": ((0.5, 0.3, 0.1),),
    "contamination": (0.02,),
}
SIMULATION_SEEDS = 5
STUDIES: Allowed = {
    "fixed_epochs": (20,),
    "clips": ((0.01, 0.025, 0.05, 0.1, 0.2),),
    "temperatures": ((0.1, 0.5, 1, 2, 10),),
    "queries": ((128, 256, 512, 1024, 2048, 4096),),
}
