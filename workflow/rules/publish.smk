# Copies a drawn artefact from the store to figures/, tables/ or report/, whenever the bytes differ.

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


for page, files in PAGES.items():

    rule:
        name:
            f"publish_{page}"
        input:
            lambda wildcards, page=page: RUN.inputs_to_publish(page),
        output:
            files,
        localrule: True
        params:
            stored=lambda wildcards, page=page: RUN.stored(page),
        shell:
            "{PYTHON:q} -m genvsdisc publish {params.stored:q} {output:q}"
