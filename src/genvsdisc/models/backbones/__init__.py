"""The transformer networks that the paradigms are built on."""

from transformers import AttentionInterface

from genvsdisc.models.kernels.packing import packed_attention

AttentionInterface.register("packed", packed_attention)
