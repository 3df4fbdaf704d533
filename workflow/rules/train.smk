# From token ids to logits: the rules that use a GPU, and the two that serve them.


rule train:
    """Train a classifier, or resume it, and then score it. A stored one is never retrained."""
    input:
        upstream("train"),
    output:
        "<results>/train/{name}/done",
    log:
        "<logs>/train/{name}.log",
    priority: priority("train")
    conda:
        "../envs/genvsdisc.yaml"
    threads: threads_for("train")
    resources:
        **resources_for("train"),
    shell:
        WORK


rule tune:
    """With tune=true, choose the learning rate and batch size of the best trial."""
    input:
        upstream("tune"),
    output:
        "<results>/tune/{name}/done",
    log:
        "<logs>/tune/{name}.log",
    priority: priority("tune")
    localrule: True
    conda:
        "../envs/genvsdisc.yaml"
    shell:
        WORK


rule extract:
    """Store the logits of a model that is trained already, for training and held-out rows."""
    input:
        upstream("extract"),
    output:
        "<results>/extract/{name}/done",
    log:
        "<logs>/extract/{name}.log",
    priority: priority("extract")
    conda:
        "../envs/genvsdisc.yaml"
    threads: threads_for("extract")
    resources:
        **resources_for("extract"),
    shell:
        WORK


rule measure:
    """Time how long a model takes to answer, for Table 6."""
    input:
        upstream("measure"),
    output:
        "<results>/measure/{name}/done",
    log:
        "<logs>/measure/{name}.log",
    priority: priority("measure")
    conda:
        "../envs/genvsdisc.yaml"
    threads: threads_for("measure")
    resources:
        **resources_for("measure"),
    shell:
        WORK


rule wait:
    """On a cluster, wait on the login node for a job that an earlier run left running."""
    output:
        touch("<logs>/wait/{name}.done"),
    log:
        "<logs>/wait/{name}.log",
    localrule: True
    conda:
        "../envs/genvsdisc.yaml"
    shell:
        WORK
