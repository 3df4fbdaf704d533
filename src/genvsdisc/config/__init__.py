"""The settings of a run, and the layers of configuration that they are merged from."""

from genvsdisc.config.layers import (
    Layer,
    as_option,
    file_layers,
    load,
    read_file,
    resolve,
    typed_layers,
)

__all__ = ["Layer", "as_option", "file_layers", "load", "read_file", "resolve", "typed_layers"]
