# Names that stand for many results. A subset in --config narrows each of them.


rule demo:
    """Each paper's headline claim, on enough seeds to decide it, and the report."""
    input:
        target("demo"),


rule highlights:
    """Figure 2 of each paper, the membership paper's Tables 1 and 2, and the report."""
    input:
        target("highlights"),


rule survey:
    """Figure 2's comparison on all nine data sets, from the hub or data_dir, and the report."""
    input:
        target("survey"),


rule models:
    """Train the grid: every data set, paradigm, size, number of rows and seed."""
    input:
        target("models"),


rule logits:
    """Train the grid, and store each model's logits."""
    input:
        target("logits"),


rule attacks:
    """Train the grid, and attack each model."""
    input:
        target("attacks"),


rule theory:
    """The figures and tables of the LDA study and the tracing attack. They train no text model."""
    input:
        target("theory"),


rule pretrained:
    """The membership paper's Table 21: fine-tuned models, also under our strongest attack."""
    input:
        target("pretrained"),


rule progress:
    """Leakage along training, for each size and paradigm. It is not part of `all`."""
    input:
        target("progress"),


rule identities:
    """The shortcut paper's Table 4 on any data set with identities. It is not part of `all`."""
    input:
        target("identities"),


rule calibrated:
    """The attacks that need reference models, LiRA and RMIA. They are not part of `all`."""
    input:
        target("calibrated"),


rule defences:
    """What each defence costs and buys. It is not part of `all`."""
    input:
        target("defences"),


rule report:
    """The report on whatever the store holds. It trains and attacks nothing."""
    input:
        target("report"),


rule sensitivity:
    """The report, with each claim judged again under other choices. It trains what those need."""
    input:
        target("sensitivity"),


rule audit:
    """The audit of a data set of your own, named under `own_datasets`."""
    input:
        target("audit"),


rule references:
    """The reference models of `genvsdisc audit --references`, which runs this target."""
    input:
        target("references"),


for paper in PAPERS:

    rule:
        """Every figure and table in the folder of this name under src/genvsdisc/papers."""
        name:
            paper
        input:
            target(paper),


for alias in RUN.aliases:

    rule:
        """A file, by its path within the folder `out`."""
        name:
            alias
        input:
            os.path.normpath(f"{RUN.out}{alias}"),
