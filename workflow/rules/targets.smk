# Groups of artefacts: all, membership, shortcut, theory, demo.

for group in GROUPS:

    rule:
        name:
            group
        default_target: group == "all"
        input:
            # A function, so that a group is planned only when it is asked for.
            lambda wildcards, group=group: RUN.files(group),
