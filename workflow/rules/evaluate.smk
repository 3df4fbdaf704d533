# From logits, or from a simulation, to tables of numbers. None of these rules needs a GPU.


rule attack:
    """Run the membership attacks and their controls on a model's logits."""
    input:
        upstream("attack"),
    output:
        "<results>/attack/{name}/done",
    log:
        "<logs>/attack/{name}.log",
    priority: priority("attack")
    conda:
        "../envs/genvsdisc.yaml"
    resources:
        **resources_for("attack"),
    shell:
        WORK


rule evaluate:
    """Measure a model's accuracy in each group of test rows, and in the worst one."""
    input:
        upstream("evaluate"),
    output:
        "<results>/evaluate/{name}/done",
    log:
        "<logs>/evaluate/{name}.log",
    priority: priority("evaluate")
    localrule: True
    conda:
        "../envs/genvsdisc.yaml"
    shell:
        WORK


rule simulate:
    """Run a study on generated numbers: LDA, the tracing attack, or the shortcut toys."""
    input:
        upstream("simulate"),
    output:
        "<results>/simulate/{name}/done",
    log:
        "<logs>/simulate/{name}.log",
    priority: priority("simulate")
    conda:
        "../envs/genvsdisc.yaml"
    resources:
        **resources_for("simulate"),
    shell:
        WORK


rule aggregate:
    """Gather the results of many models in one table."""
    input:
        upstream("aggregate"),
    output:
        "<results>/aggregate/{name}/done",
    log:
        "<logs>/aggregate/{name}.log",
    priority: priority("aggregate")
    localrule: True
    conda:
        "../envs/genvsdisc.yaml"
    shell:
        WORK
