"""The stack-LSTM as the paper describes it: one sentence, one transition at a time. The parser's reference."""

import torch

from curriculum.models.parser.transitions import LEFT, ROOT, SHIFT, SWAP


class Stack:
    def __init__(self, lstm):
        self.lstm, self.entries = lstm, []

    def push(self, node, word):
        self.entries.append((node, word, self.lstm.cell(node, self.entries[-1][2] if self.entries else None)))

    def pop(self):
        return self.entries.pop()[:2]

    def output(self):
        return self.entries[-1][2][0] if self.entries else self.lstm.empty


class State:
    def __init__(self, parser, vectors):
        self.parser, self.stack, self.buffer = parser, Stack(parser.stack), Stack(parser.buffer)
        for word in reversed(range(len(vectors))):
            self.buffer.push(parser.token(vectors[word]), word)
        self.heads, self.done, self.memory = [-1] * len(vectors), False, None
        self.remember(len(parser.kinds))

    def remember(self, action):
        self.history, self.memory = self.parser.history(self.parser.action(torch.tensor([action])), self.memory)

    def logits(self):
        words, waiting = [entry[1] for entry in self.stack.entries], bool(self.buffer.entries)
        two = len(words) > 1
        legal = torch.tensor([waiting, two and words[-2] < words[-1], two, two, len(words) == 1 and not waiting])
        return self.parser.logits(self.stack.output(), self.buffer.output(), self.history[0], legal)

    def apply(self, action):
        kind = int(self.parser.kinds[action])
        self.done = kind == ROOT
        if kind == SHIFT:
            self.stack.push(*self.buffer.pop())
        elif kind == SWAP:
            top = self.stack.pop()
            self.buffer.push(*self.stack.pop())
            self.stack.push(*top)
        elif kind != ROOT:
            top, under = self.stack.pop(), self.stack.pop()
            head, dependent = (top, under) if kind == LEFT else (under, top)
            self.heads[dependent[1]] = head[1]
            self.stack.push(self.parser.compose(head[0], dependent[0], torch.tensor(action)), head[1])
        self.remember(action)


def stepwise_loss(parser, vectors, actions):
    state, loss = State(parser, vectors), 0
    for action in actions:
        loss = loss - state.logits().log_softmax(0)[action]
        state.apply(action)
    return loss


def stepwise_heads(parser, vectors):
    state = State(parser, vectors)
    while not state.done:
        state.apply(int(state.logits().argmax()))
    return state.heads
