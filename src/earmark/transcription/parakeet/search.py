"""Finds the tokens in encoded frames. Without terms to favour it is the publisher's greedy search."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats
from earmark.models.runtime import Network
from earmark.transcription.parakeet.bias import Bias

MOST_AT_ONE_FRAME = 10  # tokens
MOST_HYPOTHESES = 6
MARGIN = 5.0  # nats by which a hypothesis may trail the best one


class Token(NamedTuple):
    id: int
    frame: int
    frames: int
    log_probability: float


class _Hypothesis(NamedTuple):
    score: float  # the log probability of its tokens and blanks, plus its rewards
    frame: int  # the next one to look at
    tokens: tuple[Token, ...]
    state: Floats  # the predictor's, before it reads the last token
    match: str  # see Bias


def search(step: Network, windows: Sequence[Floats], bias: Bias, blank: int) -> list[tuple[Token, ...]]:
    """The tokens of each window. All windows step together, since a step's time goes into reading the weights."""
    beams = [[_Hypothesis(0.0, 0, (), np.zeros(step.shapes["state"][1], np.float32), "")] for _ in windows]
    while due := _due(beams, windows):
        of_tokens, of_durations, states = step.run(
            token=np.array([each.tokens[-1].id if each.tokens else blank for _, each in due]),
            state=np.array([each.state for _, each in due]),
            frame=np.array([windows[number][each.frame] for number, each in due]),
        )
        for (number, each), logs, frames, state in zip(
            due, of_tokens, of_durations.argmax(1).tolist(), states, strict=True
        ):
            beams[number] = [other for other in beams[number] if other is not each]
            beams[number] += _continued(each, logs, frames, state, bias, blank)
        beams = [_pruned(beam, bias) if len(beam) > 1 else beam for beam in beams]
    return [max(beam, key=lambda each: _secure(each, bias)).tokens for beam in beams]


def _due(beams: list[list[_Hypothesis]], windows: Sequence[Floats]) -> list[tuple[int, _Hypothesis]]:
    """In each unfinished window, the hypotheses that are furthest behind, so that they are compared at like times."""
    due = []
    for number, (beam, window) in enumerate(zip(beams, windows, strict=True)):
        if (earliest := min(each.frame for each in beam)) < len(window):
            due += [(number, each) for each in beam if each.frame == earliest]
    return due


def _continued(
    before: _Hypothesis, logs: Floats, frames: int, state: Floats, bias: Bias, blank: int
) -> Iterator[_Hypothesis]:
    """By the likeliest token, and by those tokens of a term that are likely enough."""
    likeliest = int(logs.argmax())
    wanted, gains = bias.wanted(before.match)
    hopeful = wanted[logs[wanted] + gains > logs[likeliest] - MARGIN]
    recent = before.tokens[-MOST_AT_ONE_FRAME + 1 :]
    stuck = len(recent) == MOST_AT_ONE_FRAME - 1 and recent[0].frame == before.frame
    for token in {likeliest, *hopeful.tolist()}:
        score = before.score + float(logs[token])
        if token == blank:
            yield before._replace(score=score, frame=before.frame + max(frames, 1))
        else:
            match, reward = bias.after(before.match, token)
            tokens = (*before.tokens, Token(token, before.frame, frames, float(logs[token])))
            yield _Hypothesis(score + reward, before.frame + max(frames, stuck), tokens, state, match)


def _pruned(beam: list[_Hypothesis], bias: Bias) -> list[_Hypothesis]:
    """The best few. Of those that have come together again, only the better one can win."""
    ranked = sorted(beam, key=lambda each: -each.score)
    safest = max(ranked, key=lambda each: _secure(each, bias))  # it is needed if every open match fails
    distinct: dict[object, _Hypothesis] = {}
    for each in ranked:
        if each is safest or (len(distinct) < MOST_HYPOTHESES and each.score > _secure(safest, bias) - MARGIN):
            distinct.setdefault((each.frame, each.match, *(token.id for token in each.tokens[-2:])), each)
    return list(distinct.values())


def _secure(each: _Hypothesis, bias: Bias) -> float:
    return each.score - bias.at_stake(each.match, each.match)
