# Groups of artefacts, such as all, membership and shortcut.

for group in (*GROUPS, *PAGES):

    rule:
        name:
            group
        default_target: group == "all"
        input:
            # A function, so that a group is planned only when it is asked for.
            lambda wildcards, group=group: RUN.files(group),
