# A figure, table or page is drawn into the store. It is then copied to figures/, tables/ or
# report/ whenever the bytes there differ, so going back to an earlier setting draws nothing.


rule draw:
    """Draw a figure, a table or a page. It is drawn again when its code changes."""
    input:
        upstream("draw"),
    output:
        "<results>/draw/{name}/done",
    log:
        "<logs>/draw/{name}.log",
    priority: priority("draw")
    localrule: True
    conda:
        "../envs/genvsdisc.yaml"
    shell:
        WORK


rule publish_figures:
    """Copy a figure and its numbers from the store to figures/."""
    input:
        lambda wildcards: RUN.publish_inputs(f"figures/{wildcards.name}"),
    output:
        "<figures>/{name}.pdf",
        in_report("<figures>/{name}.png", "figures"),
        "<figures>/{name}.csv",
    log:
        "<logs>/publish/figures/{name}.log",
    localrule: True
    conda:
        "../envs/genvsdisc.yaml"
    params:
        stored=lambda wildcards: RUN.drawing_folder(f"figures/{wildcards.name}"),
        caption=lambda wildcards: RUN.caption(f"figures/{wildcards.name}"),
    shell:
        PUBLISH


rule publish_tables:
    """Copy a table and its numbers from the store to tables/."""
    input:
        lambda wildcards: RUN.publish_inputs(f"tables/{wildcards.name}"),
    output:
        "<tables>/{name}.csv",
        in_report("<tables>/{name}.md", "tables"),
        "<tables>/{name}.tex",
    log:
        "<logs>/publish/tables/{name}.log",
    localrule: True
    conda:
        "../envs/genvsdisc.yaml"
    params:
        stored=lambda wildcards: RUN.drawing_folder(f"tables/{wildcards.name}"),
        caption=lambda wildcards: RUN.caption(f"tables/{wildcards.name}"),
    shell:
        PUBLISH


rule publish_report:
    """Copy the report and its verdicts from the store to report/."""
    input:
        lambda wildcards: RUN.publish_inputs("report"),
    output:
        report("<pages>/index.html", caption="../report/verdicts.rst", category="Verdicts"),
        "<pages>/claims.csv",
        "<pages>/headlines.png",
        "<pages>/sensitivity.csv",
        "<pages>/sensitivity.png",
    log:
        "<logs>/publish/report/index.log",
    localrule: True
    conda:
        "../envs/genvsdisc.yaml"
    params:
        stored=lambda wildcards: RUN.drawing_folder("report"),
    shell:
        PUBLISH


rule publish_audit:
    """Copy an audit from the store to report/."""
    input:
        lambda wildcards: RUN.publish_inputs("audit"),
    output:
        report("<pages>/audit.html", caption="../report/audit.rst", category="Audit"),
        "<pages>/audit.json",
        "<pages>/exposed.csv",
        "<pages>/risk.csv",
        "<pages>/rows.csv",
    log:
        "<logs>/publish/report/audit.log",
    localrule: True
    conda:
        "../envs/genvsdisc.yaml"
    params:
        stored=lambda wildcards: RUN.drawing_folder("audit"),
    shell:
        PUBLISH
