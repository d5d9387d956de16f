"""One Markdown table for each file of figures."""

from collections.abc import Iterable, Sequence

GROUPS = {
    "open": "Open",
    "open-held-out": "Open, held out",
    "own": "Own",
    "own-held-out": "Own, held out",
}
STRATEGIES = {
    "no-memory": "No memory",
    "vector-only": "Vector only",
    "tier-1": "Graph, tier 1 alone",
    "graph-only": "Graph, widening",
    "hybrid": "Hybrid",
}
SCENARIOS = {
    "pepys": "Pepys",
    "fairytaleqa": "FairytaleQA",
    "medquad": "MedQuAD",
    "interleaved": "Interleaved",
}
SYSTEMS = {
    "cairn": "Cairn",
    "cairn_reranked": "Cairn, reranked",
    "cairn_search": "Cairn's message search alone",
    "cairn_vectors": "Cairn's vectors alone",
    "mem0": "Mem0",
    "bm25": "BM25",
    "chroma": "Chroma",
}
_ORIGINS = ("open", "own")
_POLICIES = {"ask": "Ask", "newest-wins": "Newest wins", "keep-all": "Keep all"}
_RANKING = {
    "recall_at_10": "Recall@10",
    "recall_at_20": "Recall@20",
    "precision_at_10": "Precision@10",
    "hit_at_10": "Hit@10",
    "mrr": "MRR",
}
_CONFLICTS = ("temporal", "cardinality", "identity", "logical", "perspectival")


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "n/a" if value is None else str(value)


def suite(figures: dict) -> str:
    groups = [figures[group] for group in GROUPS]

    def row(title: str, key: str, within: str = "") -> list[object]:
        return [title, *((group[within] if within else group).get(key) for group in groups)]

    tags = sorted({tag for group in groups for tag in group["by_tag"]})
    rows = [
        row("Scripts", "scripts"),
        row("Turns", "turns", "counts"),
        row("Gold facts", "facts", "counts"),
        row("Tuple precision", "tuple_precision"),
        row("Tuple recall", "tuple_recall"),
        row("Tuple F1", "tuple_f1"),
        row("F1 on the two ends alone", "fact_f1"),
        row("Canonicalization accuracy", "canonicalization"),
        row("Elicitation efficiency", "elicitation_efficiency"),
        row("Contradiction detection rate", "conflicts_detected"),
        row("Contradiction precision", "conflict_precision"),
        row("Multi-hop correctness", "multihop"),
        row("Interaction burden", "interaction_burden"),
        row("Burden that the labels call for", "least_burden"),
        row("Answers", "answers"),
        row("Abstentions", "abstentions"),
        row("Confidently wrong", "confidently_wrong"),
        row("Leaks", "leaks"),
        row("Errors", "errors"),
    ]
    kinds = [
        *(row(f"{kind.capitalize()} conflicts", kind, "by_conflict") for kind in _CONFLICTS),
        *(row(f"`{tag}` questions", tag, "by_tag") for tag in tags),
    ]
    by_kind = table(["Right, by kind", *GROUPS.values()], kinds)
    return f"{_by_reasoner(figures, table(['', *GROUPS.values()], rows))}\n\n{by_kind}"


def recall(figures: dict) -> str:
    columns = [
        (f"{GROUPS[group]}: {title}", group, key)
        for title, key, groups in (
            ("multihop and reference", "multihop_and_reference", ("open", "open-held-out", "own")),
            ("all answers", "answers", _ORIGINS),
            ("confidently wrong", "confidently_wrong", _ORIGINS),
        )
        for group in groups
    ]
    rows = [
        [title, *(figures[group][strategy][key] for _, group, key in columns)]
        for strategy, title in STRATEGIES.items()
    ]
    return _by_reasoner(figures, table(["", *(title for title, _, _ in columns)], rows))


def policies(figures: dict) -> str:
    rows = [
        [title, f"{n['right']}/{n['questions']}", n["wrong"], n["cards"]]
        for policy, title in _POLICIES.items()
        for n in [figures["open"][policy]]
    ]
    heading = ["Policy", "Contested questions right", "Confidently wrong", "Cards"]
    return _by_reasoner(figures, table(heading, rows))


def identity(figures: dict) -> str:
    rows = [
        [GROUPS[group], model.rpartition("/")[2], f"{n['caught']}/{n['doubtful']}", n["needless"]]
        for group in _ORIGINS
        for model, n in figures[group].items()
    ]
    heading = ["Scripts", "Names compared by", "Doubtful names asked about", "Needless questions"]
    return _by_reasoner(figures, table(heading, rows))


def scenarios(figures: dict) -> str:
    rows = [
        [
            f"{title} ({story['messages']:,} messages, {story['words']:,} words)" * (not place),
            form,
            *(f"{n[key]}/{n['questions']}" for key in ("right", "wrong", "source_retrieved")),
        ]
        for name, title in SCENARIOS.items()
        for story in [figures[name]]
        for place, form in enumerate(("plain", "described"))
        for n in [story[form]]
    ]
    heading = ["Scenario", "Questions", "Right", "Confidently wrong", "Source in the top 5"]
    return _by_reasoner(figures, table(heading, rows))


def consolidation(figures: dict) -> str:
    rows = [
        [f"{size} ({task['facts']:,} facts)", hops.replace("_", "-")]
        + [scores[key] for key in ("questions", "right", "contained", "answered")]
        for size, task in figures.items()
        if size != "reasoner"
        for hops, scores in task["hybrid"].items()
    ]
    heading = ["Size", "Kind", "Questions", "Right", "Contained", "Answered"]
    return _by_reasoner(figures, table(heading, rows))


def retrieval(figures: dict) -> str:
    systems, machine = figures["systems"], figures["machine"]
    rows = [
        [title]
        + [scores[key] for key in _RANKING]
        + [round(scores[key]) for key in ("median_ms", "median_cpu_ms")]
        for name, title in SYSTEMS.items()
        if (scores := systems.get(name))
    ]
    heading = ["", *_RANKING.values(), "Median ms", "Median CPU ms"]
    way = "through the console" if figures["through_console"] else "imported, with no facts read"
    note = ""
    if reranked := systems.get("cairn_reranked"):
        note = (
            f" The reranker was scored in process on {reranked['questions']:,} of the questions, "
            f"where recall@10 is {reranked['recall_at_10_without']:.3f} without it."
        )
    return (
        f"{table(heading, rows)}\n\n{len(figures['conversations'])} conversations ({way}), "
        f"{figures['turns']:,} turns, {figures['questions']:,} questions. {machine['platform']}, "
        f"{machine['cores']} cores, load average {machine['load_average']}.{note}"
    )


def _by_reasoner(figures: dict, text: str) -> str:
    return f"{text}\n\nReasoner: {figures['reasoner']}."
