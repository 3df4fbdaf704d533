# From a data set to token ids. These rules may download, so they stay on the login node.


rule prepare:
    """Read a data set, and give each row a role: training, validation or held out."""
    input:
        upstream("prepare"),
    output:
        "<results>/prepare/{name}/done",
    log:
        "<logs>/prepare/{name}.log",
    priority: priority("prepare")
    localrule: True
    conda:
        "../envs/genvsdisc.yaml"
    shell:
        WORK


rule rewrite:
    """Rewrite every sentence in two styles, for the shortcut paper."""
    input:
        upstream("rewrite"),
    output:
        "<results>/rewrite/{name}/done",
    log:
        "<logs>/rewrite/{name}.log",
    priority: priority("rewrite")
    localrule: True
    conda:
        "../envs/genvsdisc.yaml"
    shell:
        WORK


rule tokenize:
    """Turn the texts into token ids, with a downloaded or a fitted tokenizer."""
    input:
        upstream("tokenize"),
    output:
        "<results>/tokenize/{name}/done",
    log:
        "<logs>/tokenize/{name}.log",
    priority: priority("tokenize")
    localrule: True
    conda:
        "../envs/genvsdisc.yaml"
    shell:
        WORK


rule fetch:
    """Download the weights of a pretrained model."""
    input:
        upstream("fetch"),
    output:
        "<results>/fetch/{name}/done",
    log:
        "<logs>/fetch/{name}.log",
    priority: priority("fetch")
    localrule: True
    conda:
        "../envs/genvsdisc.yaml"
    shell:
        WORK
