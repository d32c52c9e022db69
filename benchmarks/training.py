"""A trainer against its peer: time, memory and quality."""

from benchmarks import table, trainers
from benchmarks.inputs import Setup
from benchmarks.peers import PEERS, kept_vectors
from embedlab.system import progress


def compare(setup: Setup, model: str) -> None:
    """Print the comparison. Only the first `repeats` seeds are timed; others use the peer's kept vectors."""
    peer = PEERS[model]
    seeds = range(1, setup.seeds + 1)
    trainers.warm_up(setup, model)
    ours, theirs, their_vectors = [], [], []
    for seed in seeds:
        progress.note(f"{model}: seed {seed} of {len(seeds)}")
        timed = seed <= setup.repeats
        ours.append(trainers.embedlab(setup, model, seed, fresh=timed))
        if timed:
            theirs.append(peer.run(setup, model, seed))
            kept_vectors(setup, model, seed, theirs[-1].embedding)
            their_vectors.append(theirs[-1].embedding)
        elif peer.takes_seed:
            their_vectors.append(kept_vectors(setup, model, seed))

    table.title(f"{model}, {setup.epochs_of(model)} epochs", "embedlab", peer.name, "faster by")
    sides = ours[: setup.repeats], theirs
    for part in theirs[0].seconds:
        table.times(part, *([run.seconds[part] for run in side] for side in sides))
    table.megabytes("peak memory", *(max(run.peak_bytes for run in side) for side in sides))
    table.scores(setup.tasks, [run.embedding for run in ours], their_vectors)
