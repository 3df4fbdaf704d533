# Copies a drawn artefact from the store to figures/ or tables/, whenever the bytes differ.

for kind, suffixes in SUFFIXES.items():

    rule:
        name:
            f"publish_{kind}"
        input:
            lambda wildcards, kind=kind: RUN.inputs_to_publish(f"{kind}/{wildcards.name}"),
        output:
            [kind + "/{name}." + suffix for suffix in suffixes],
        localrule: True
        params:
            stored=lambda wildcards, kind=kind: RUN.stored(f"{kind}/{wildcards.name}"),
        shell:
            "{PYTHON:q} -m genvsdisc publish {params.stored:q} {output:q}"
