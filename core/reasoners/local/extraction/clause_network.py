"""The second top on the network's trunk: it cuts a sentence into clauses and says what each does.

evals/extraction/train_items.py makes the weights. They fit only the present fact network.
"""

from collections.abc import Iterator
from copy import deepcopy
from itertools import pairwise
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from core.reasoners.local.extraction.network import Network, Trunk, Word
from core.reasoners.local.extraction.reading import Act, Clause, Part, Role

ACTS = tuple(Act)
# Role 0 is no role.
ROLES = (None, *Role)
_LEVELS = 7
_HAVE_ONE_TITLE = frozenset(
    {Act.TASK, Act.ASK, Act.NEED, Act.IDEA, Act.EVENT, Act.DECIDE, Act.SET, Act.SPEND}
)


class ClauseNetwork(nn.Module):  # type: ignore[misc]
    def __init__(self, facts: Network) -> None:
        super().__init__()
        self.layers = deepcopy(facts.top)
        width = facts.encoder.config.hidden_size
        # For each word: its clause's act, its role, and whether it starts a clause or a part.
        self.act = nn.Linear(width, len(ACTS))
        self.role = nn.Linear(width, len(ROLES))
        self.starts = nn.Linear(width, 2)
        self.worth = nn.Linear(width, 1)

    def forward(self, trunk: Trunk) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        words = trunk.through(self.layers)
        return self.act(words), self.role(words), self.starts(words), self.worth(words[:, 0])[:, 0]

    def save(self, path: Path, facts: Network) -> None:
        """Store how each matrix differs from the fact network's, in half a byte a number."""
        fresh = ClauseNetwork(facts).state_dict()
        tensors: dict[str, Tensor] = {}
        for name, weight in self.state_dict().items():
            if name.startswith("layers.") and weight.dim() == 2:
                change = weight - fresh[name]
                step = change.abs().amax(1, keepdim=True).clamp(min=1e-9) / _LEVELS
                levels = ((change / step).round() + _LEVELS).to(torch.uint8)
                tensors |= {name: levels[:, ::2] * 16 + levels[:, 1::2], f"{name}.step": step}
            else:
                tensors[name] = weight.half()
        save_file(tensors, path)

    @classmethod
    def load(cls, path: Path, facts: Network) -> "ClauseNetwork":
        network, stored = cls(facts), load_file(path)
        for name, weight in network.state_dict().items():
            tensor = stored[name]
            if tensor.dtype is torch.uint8:
                levels = torch.stack([tensor // 16, tensor % 16], -1).flatten(1).float()
                tensor = weight + (levels - _LEVELS) * stored[f"{name}.step"]
            weight.copy_(tensor)
        network.eval()
        return network


def decode_clauses(
    text: str, words: list[Word], acts: Tensor, roles: Tensor, starts: Tensor
) -> Iterator[Clause]:
    """The tensors are the network's scores for these words."""
    chances, best = acts.softmax(-1), acts.argmax(-1).tolist()
    marks = [ROLES[number] for number in roles.argmax(-1).tolist()]
    opens_clause, opens_part = (starts > 0).T.tolist()
    is_word = [text[word.start].isalnum() for word in words]
    cuts = [
        n
        for n in range(1, len(words))
        if (opens_clause[n] and (opens_part[n] or not marks[n] or marks[n] != marks[n - 1]))
        or (
            is_word[n]
            and not is_word[n - 1]
            and best[n] != best[max(n - 2, 0)]
            and not marks[n - 1]
        )
    ]
    for first, stop in pairwise([0, *cuts, len(words)]):
        counted = [n for n in range(first, stop) if is_word[n]] or [first]
        confidence, act = chances[counted].mean(0).max(0)
        for whole in (Role.REASON, Role.TITLE)[: 1 + (ACTS[int(act)] in _HAVE_ONE_TITLE)]:
            own = [n for n in range(first, stop) if marks[n] is whole] or [first]
            gaps = [n for n in range(own[0], own[-1]) if marks[n] is not whole]
            if whole is Role.REASON or (
                len(gaps) < 4 and all(is_word[n] and not marks[n] for n in gaps)
            ):
                marks[own[0] : own[-1]] = [whole] * (own[-1] - own[0])
        # Two parts with one role have a comma or an "and" between them.
        edges = [n for n in range(first + 1, stop) if marks[n] != marks[n - 1]]
        parts = tuple(
            Part(role, text[words[a].start : words[b - 1].end], words[a].start)
            for a, b in pairwise([first, *edges, stop])
            if (role := marks[a]) and any(is_word[a:b])
        )
        start, end = words[first].start, words[stop - 1].end
        yield Clause(ACTS[int(act)], float(confidence), text[start:end], start, parts)
